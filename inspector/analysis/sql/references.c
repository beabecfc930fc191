// The table of references between objects.
#include "analysis/sql/selection.h"
#include "base/span_search.h"

enum { SOURCE, TARGET, FIELD, STRENGTH };

typedef struct {
    Position target, source; // the target first, for sorting
    HeapSlot slot;
    Strength strength;
} Row;

typedef struct {
    const Graph *graph;
    Position source;
    GArray *rows;
} RowScan;

ALWAYS_INLINE void row_add(void *data, Address object, HeapSlot slot, Strength strength) {
    const RowScan *scan = data;
    Row row = {graph_position(scan->graph, object), scan->source, slot, strength};
    if (row.target != NO_POSITION)
        g_array_append_val(scan->rows, row);
}

static void rows_leaving(const Graph *graph, const FrozenObject *source, GArray *rows) {
    frozen_object_visit_all(graph->heap, source, row_add, &(RowScan){graph, source->position, rows});
}

// One lookup by target scans the heap. A join makes many, so the second builds this index.
typedef struct {
    bool scanned;
    Bulk ends;                // uint64_t by Node: where its referrers end, and those of the next begin
    Bulk sources;             // Node
    GArray *leaving;          // see rows_by_target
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
    BitCursor sources = bits_between(database->shown.bits, 0, graph->numbering.word_count * 64);
    for (Position position; bits_next(&sources, &position) && !progress_is_cancelled(graph->vm->progress);) {
        FrozenObject object = frozen_object_at(graph->heap, position);
        __builtin_prefetch(object.bytes + PAGE_BYTES);
        pass.from = numbering_rank(&graph->numbering, position);
        frozen_object_visit_all(graph->heap, &object, reference_place, &pass);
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

// The references that leave a node, by target; good until the next call.
static const GArray *rows_by_target(const Database *database, Referrers *index, Node from) {
    enum { LONG_HOLDER = 256 };
    GArray *rows = g_hash_table_lookup(index->long_holders, GUINT_TO_POINTER(from));
    if (rows)
        return rows;
    FrozenObject source = graph_object(database->graph, from);
    rows_leaving(database->graph, &source, rows = g_array_set_size(index->leaving, 0));
    g_array_sort(rows, compare_leading_u64);
    if (rows->len >= LONG_HOLDER)
        g_hash_table_insert(index->long_holders, GUINT_TO_POINTER(from), g_array_copy(rows));
    return rows;
}

static void rows_scanned(Database *database, Position target, GArray *rows) {
    const Numbering *numbering = &database->graph->numbering;
    g_autoptr(GArray) edges = graph_referrers(database->graph, numbering->words,
                                              &(Node){numbering_rank(numbering, target)}, 1, &database->error);
    for (guint i = 0; edges && i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        Row row = {target, numbering_position(numbering, edge->from), edge->slot, edge->strength};
        if (bit_test(database->shown.bits, row.source))
            g_array_append_val(rows, row);
    }
}

static void rows_indexed(Database *database, Referrers *index, Position target, GArray *rows) {
    const uint64_t *ends = index->ends.data;
    const Node *sources = index->sources.data;
    Node to = numbering_rank(&database->graph->numbering, target);
    for (uint64_t i = to ? ends[to - 1] : 0; i < ends[to]; i++) {
        if (i + 1 < ends[to] && sources[i + 1] == sources[i])
            continue;
        const GArray *leaving = rows_by_target(database, index, sources[i]);
        guint first = lower_bound(leaving, 0, target);
        g_array_append_vals(rows, (const Row *)leaving->data + first, lower_bound(leaving, 0, target + 1) - first);
    }
}

static void rows_arriving(Database *database, Referrers *index, Position target, GArray *rows) {
    if (!index->scanned)
        rows_scanned(database, target, rows);
    else if (index->sources.size || index_build(database, index))
        rows_indexed(database, index, target, rows);
    index->scanned = true;
}

// Refills the cursor's rows once `at` has passed them all. While `end` is not 0, the cursor's object is the next
// source.
static void rows_settle(Cursor *cursor) {
    const Graph *graph = cursor->table->database->graph;
    GArray *rows = cursor->references;
    while (cursor->at == rows->len && cursor->end) {
        cursor->at = rows->len = 0;
        rows_leaving(graph, &cursor->object, rows);
        cursor_next_object(cursor);
        cursor->end = !cursor->ended;
    }
    cursor->ended = cursor->at == rows->len;
    if (cursor->ended)
        return;
    // A slot lies within its source, so its offset in the heap is a unique row id.
    const Row *row = &g_array_index(rows, Row, cursor->at);
    cursor->row_id = row->slot >= SLOT_KEPT ? row->slot : row->source * WORD_BYTES + row->slot;
}

static void refs_next(Cursor *cursor) {
    cursor->at++;
    rows_settle(cursor);
}

static void refs_start(Cursor *cursor, int key, sqlite3_value *value) {
    Database *database = cursor->table->database;
    Position object = key == NO_KEY ? NO_POSITION : object_of_value(database, value);
    cursor->references = g_array_set_size(cursor->references ?: g_array_new(FALSE, FALSE, sizeof(Row)), 0);
    if (key == NO_KEY)
        cursor_start_bitmap(cursor, database->shown.bits);
    else
        cursor_start_object(cursor, key == SOURCE ? object : NO_POSITION);
    if (key == TARGET && object != NO_POSITION && !database->error)
        rows_arriving(database, cursor->table->data, object, cursor->references);
    cursor->at = 0;
    cursor->end = !cursor->ended;
    rows_settle(cursor);
}

static void refs_column(Cursor *cursor, int column, sqlite3_context *out) {
    Database *database = cursor->table->database;
    Graph *graph = database->graph;
    const Row *row = &g_array_index(cursor->references, Row, cursor->at);
    if (column == FIELD) {
        slot_append_name(graph, row->source, row->slot, row->target, g_string_truncate(database->text, 0));
        sql_string(out, database->text);
    } else if (column == STRENGTH) {
        sqlite3_result_text(out, strength_name(row->strength), -1, SQLITE_STATIC);
    } else {
        sql_address(out, view_address(&graph->heap->view, column == SOURCE ? row->source : row->target));
    }
}

void references_table_register(Database *database) {
    static const TableType type = {{SOURCE, TARGET, NO_KEY}, refs_start, refs_next, refs_column, referrers_free,
                                   .all_keys_cheap = true};
    Referrers *index = g_new0(Referrers, 1);
    index->long_holders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    index->leaving = g_array_new(FALSE, FALSE, sizeof(Row));
    table_register(database, "refs", &type, "source " SQL_ADDRESS ", target " SQL_ADDRESS ", field TEXT, strength TEXT",
                   2.0 * database->graph->numbering.count, index);
}
