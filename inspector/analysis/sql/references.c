// The table of references between objects.
#include "analysis/sql/tables.h"

enum { SOURCE, TARGET, FIELD, STRENGTH };

// One lookup by target scans the heap. A join makes many, so the second builds this index.
typedef struct {
    bool scanned;
    Bulk ends;                // uint64_t by Node: where its referrers end, and those of the next begin
    Bulk sources;             // Node
    GArray *leaving;          // see edges_leaving
    GHashTable *long_holders; // the same, kept by Node, where finding them again would cost much
} Referrers;

static void referrers_free(void *data) {
    Referrers *index = data;
    bulk_clear(&index->ends);
    bulk_clear(&index->sources);
    g_array_unref(index->leaving);
    g_hash_table_unref(index->long_holders);
    g_free(index);
}

typedef struct {
    const Graph *graph;
    Node from;
    uint64_t *places;
    Node *sources; // NULL while counting
} Pass;

static inline void reference_place(void *data, Address object, HeapSlot slot G_GNUC_UNUSED,
                                   Strength strength G_GNUC_UNUSED) {
    Pass *pass = data;
    Node to = graph_node(pass->graph, object);
    if (to != NO_NODE && pass->sources)
        pass->sources[pass->places[to]] = pass->from;
    if (to != NO_NODE)
        pass->places[to]++;
}

static void pass_run(const Database *database, Pass pass) {
    const Graph *graph = database->graph;
    NodeCursor nodes = nodes_from(&graph->numbering, 0);
    for (; pass.from < graph->numbering.count && !graph->vm->progress->cancelled; pass.from++) {
        FrozenObject object = frozen_object_at(graph->heap, nodes_next(&nodes));
        for (uint32_t resume = 0; node_is_shown(database, pass.from) &&
                                  (resume = frozen_object_visit(graph->heap, &object, resume, reference_place, &pass));)
            continue;
    }
}

static bool index_build(Database *database, Referrers *index) {
    const Graph *graph = database->graph;
    if (!bulk_resize(&index->ends, (size_t)graph->numbering.count * sizeof(uint64_t), graph->heap->scratch,
                     &database->error))
        return false;
    uint64_t *places = index->ends.data;
    pass_run(database, (Pass){graph, .places = places});
    uint64_t total = 0;
    for (Node node = 0; node < graph->numbering.count; node++) {
        total += places[node];
        places[node] = total - places[node];
    }
    if (!progress_check(graph->vm->progress, &database->error) ||
        !bulk_resize(&index->sources, (total + 1) * sizeof(Node), graph->heap->scratch, &database->error))
        return false;
    pass_run(database, (Pass){graph, .places = places, .sources = index->sources.data});
    return progress_check(graph->vm->progress, &database->error);
}

static int compare_targets(const void *a, const void *b) {
    return compare_u64(((const Edge *)a)->to, ((const Edge *)b)->to);
}

// The edges that leave a node, by target; good until the next call.
static const GArray *edges_leaving(const Database *database, Referrers *index, Node from) {
    enum { LONG_HOLDER = 256 };
    GArray *edges = g_hash_table_lookup(index->long_holders, GUINT_TO_POINTER(from));
    if (edges)
        return edges;
    edges = g_array_set_size(index->leaving, 0);
    graph_edges(database->graph, from, edges);
    g_array_sort(edges, compare_targets);
    if (edges->len >= LONG_HOLDER)
        g_hash_table_insert(index->long_holders, GUINT_TO_POINTER(from), g_array_copy(edges));
    return edges;
}

static void edges_to(Database *database, Referrers *index, Node to, GArray *edges) {
    if (!index->scanned) {
        index->scanned = true;
        g_autoptr(GArray) found = graph_referrers(database->graph, to, &database->error);
        for (guint i = 0; found && i < found->len; i++)
            if (node_is_shown(database, g_array_index(found, Edge, i).from))
                g_array_append_val(edges, g_array_index(found, Edge, i));
        return;
    }
    if (!index->sources.size && !index_build(database, index))
        return;
    const uint64_t *ends = index->ends.data;
    const Node *sources = index->sources.data;
    for (uint64_t i = to ? ends[to - 1] : 0; i < ends[to]; i++) {
        if (i + 1 < ends[to] && sources[i + 1] == sources[i])
            continue;
        const GArray *leaving = edges_leaving(database, index, sources[i]);
        const Edge *all = (const Edge *)leaving->data;
        const Edge *edge = bsearch(&(Edge){.to = to}, all, leaving->len, sizeof(Edge), compare_targets);
        while (edge && edge > all && edge[-1].to == to)
            edge--;
        for (; edge && edge < all + leaving->len && edge->to == to; edge++)
            g_array_append_vals(edges, edge, 1);
    }
}

// `at` and `end` are the nodes whose edges are still to come.
static void edges_next(Cursor *cursor) {
    const Database *database = cursor->table->database;
    cursor->edge++;
    for (; cursor->edge >= cursor->edges->len && cursor->at < cursor->end; cursor->at++) {
        cursor->edge = 0;
        g_array_set_size(cursor->edges, 0);
        if (node_is_shown(database, cursor->at))
            graph_edges(database->graph, cursor->at, cursor->edges);
    }
    cursor->ended = cursor->edge >= cursor->edges->len;
}

static void references_start(Cursor *cursor, int key, sqlite3_value *value) {
    Database *database = cursor->table->database;
    Node node = key == NO_KEY ? NO_NODE : node_of_value(database, value);
    cursor->at = key == SOURCE ? node : 0;
    cursor->end = key == NO_KEY ? database->graph->numbering.count : key == SOURCE && node != NO_NODE ? node + 1 : 0;
    g_array_set_size(cursor->edges, 0);
    if (key == TARGET && node != NO_NODE && !database->error)
        edges_to(database, cursor->table->data, node, cursor->edges);
    cursor->edge = G_MAXUINT;
    edges_next(cursor);
}

static void references_column(Cursor *cursor, int column, sqlite3_context *out) {
    Database *database = cursor->table->database;
    const Edge *edge = &g_array_index(cursor->edges, Edge, cursor->edge);
    if (column == FIELD) {
        edge_append_name(database->graph, edge, g_string_truncate(database->text, 0));
        sql_string(out, database->text);
    } else if (column == STRENGTH) {
        sql_text(out, strength_name(edge->strength));
    } else {
        sql_address(out, graph_address(database->graph, column == SOURCE ? edge->from : edge->to));
    }
}

void references_table_register(Database *database) {
    static const TableType type = {
        {SOURCE, TARGET, NO_KEY}, references_start, edges_next, references_column, .all_keys_cheap = true};
    Referrers *index = g_new0(Referrers, 1);
    index->long_holders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    index->leaving = g_array_new(FALSE, FALSE, sizeof(Edge));
    table_register("refs", (Table){.type = &type,
                                   .database = database,
                                   .declaration = g_strdup("(source " SQL_ADDRESS ", target " SQL_ADDRESS
                                                           ", field TEXT, strength TEXT)"),
                                   .rows = 2.0 * database->graph->numbering.count,
                                   .data = index,
                                   .data_free = referrers_free});
}
