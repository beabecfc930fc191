#include "analysis/graph/parallel_for.h"
#include "analysis/waste/measure.h"

const char *const waste_kind_names[] = {"duplicate-strings",
                                        "duplicate-arrays",
                                        "empty-collections",
                                        "oversized-collections",
                                        "boxes",
                                        "direct-buffers",
                                        "padding",
                                        NULL};

// Each class's statics are a holder of their own.
typedef struct {
    Finding finding;
    uint64_t holder_key;
} Entry;

static guint entry_hash(const void *data) {
    const Entry *entry = data;
    return ((entry->holder_key * 31 + entry->finding.offset) * 8191 + entry->finding.type) * WASTE_KINDS +
           entry->finding.kind;
}

static gboolean entries_equal(const void *first, const void *second) {
    const Entry *a = first;
    const Entry *b = second;
    return a->holder_key == b->holder_key && a->finding.offset == b->finding.offset &&
           a->finding.type == b->finding.type && a->finding.kind == b->finding.kind;
}

// Adds `more` to the entry that is equal to it, and returns that. `entry` is NULL unless it is known.
static Entry *entry_add(GHashTable *findings, Entry *entry, const Entry *more) {
    if (!entry && !(entry = g_hash_table_lookup(findings, more))) {
        g_hash_table_add(findings, entry = g_memdup2(more, sizeof *more));
        return entry;
    }
    Finding *sum = &entry->finding;
    sum->tally.instances += more->finding.tally.instances;
    sum->tally.bytes += more->finding.tally.bytes;
    if (more->finding.example_bytes > sum->example_bytes) {
        sum->example = more->finding.example;
        sum->example_bytes = more->finding.example_bytes;
    }
    return entry;
}

enum { MEMOS = 1024, RECENT = 256, LOOKAHEAD = 64 };

typedef struct {
    GHashTable *findings; // a set of Entries
    Entry *memos[MEMOS];  // some of those, by hash
    struct {
        Node next; // the node plus one
        Position position;
    } recent[RECENT]; // by the node's low bits: most holders have just been passed, or hold many
    Rank held;        // of the last object, and what that came to
    Entry entry;
} Worker;

typedef struct {
    const Graph *graph;
    Measurer *measurer;
    unsigned kinds;
    const Rank *parents;
    const Rank *held; // by Rank: the ancestor, or itself, that is in the field to blame
    Worker *workers;
} Search;

static bool is_of_the_application(const Klass *klass) {
    static const char *const platform[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
    for (size_t i = 0; i < G_N_ELEMENTS(platform); i++)
        if (g_str_has_prefix(klass->name, platform[i]))
            return klass->kind == KLASS_MIRROR;
    return klass->kind != KLASS_ARRAY;
}

// A field inside one of the JDK's collections tells nobody what to change. So the field to blame is the nearest, among
// an object's dominators, that is a static or belongs to the application.
static void blame_assign(const Graph *graph, const Rank *parents, Rank *held) {
    const DominatorTree *tree = graph->tree;
    g_autofree bool *blamed = g_new(bool, graph->tallies->len);
    for (guint i = 0; i < graph->tallies->len; i++)
        blamed[i] = is_of_the_application(klass_by_index(graph->vm, i));
    for (Rank rank = 1; rank < tree->count; rank++) {
        Rank parent = parents[rank];
        held[rank] =
            parent == ROOT_RANK || parents[parent] == ROOT_RANK || blamed[tree->types[parent]] ? rank : held[parent];
    }
}

typedef struct {
    Address wanted;
    uint32_t offset;
} FieldSearch;

static inline void field_consider(void *data, Address object, HeapSlot slot, Strength strength G_GNUC_UNUSED) {
    FieldSearch *search = data;
    if (object == search->wanted && slot < SLOT_KEPT && !search->offset)
        search->offset = slot;
}

// A mirror has fields of its own before its class's statics.
static bool is_static(const Klass *holder, uint32_t offset) {
    return holder->kind == KLASS_MIRROR && (offset == 0 || offset >= holder->fixed_bytes);
}

static Position position_of(const Search *search, Worker *worker, Node node) {
    __auto_type recent = &worker->recent[node % RECENT];
    if (recent->next != node + 1) {
        recent->next = node + 1;
        recent->position = numbering_position(&search->graph->numbering, node);
    }
    return recent->position;
}

// Fills in the holder of the worker's entry.
static void holder_find(const Search *search, Worker *worker, Rank held) {
    const Graph *graph = search->graph;
    Rank parent = search->parents[worker->held = held];
    if (parent == ROOT_RANK) {
        worker->entry = (Entry){.finding.holder = NO_NODE};
        return;
    }
    Node node = graph->tree->nodes[parent];
    FrozenObject holder = frozen_object_at(graph->heap, position_of(search, worker, node));
    KlassKind kind = holder.shape->klass->kind;
    FieldSearch field = {view_address(&graph->heap->view, position_of(search, worker, graph->tree->nodes[held])), 0};
    if (kind == KLASS_INSTANCE || kind == KLASS_MIRROR)
        frozen_object_visit(graph->heap, &holder, 0, field_consider, &field);
    bool of_statics = is_static(holder.shape->klass, field.offset);
    worker->entry.finding.holder = node;
    worker->entry.finding.offset = field.offset;
    worker->entry.holder_key = of_statics ? (uint64_t)(node + 1) << 32 : holder.shape->index + 1;
}

static void waste_record(const Search *search, Worker *worker, const Measured *measured) {
    if (search->held[measured->rank] != worker->held)
        holder_find(search, worker, search->held[measured->rank]);
    Entry *entry = &worker->entry;
    entry->finding.kind = measured->kind;
    entry->finding.type = measured->object.shape->index;
    entry->finding.tally = (Tally){1, measured->bytes};
    entry->finding.example = measured->node;
    entry->finding.example_bytes = measured->bytes;
    Entry **memo = &worker->memos[entry_hash(entry) % MEMOS];
    *memo = entry_add(worker->findings, *memo && entries_equal(*memo, entry) ? *memo : NULL, entry);
}

// It goes through the heap in order, and fetches ahead what the tree says of each object.
static void nodes_search(void *data, unsigned index, Node first, Node end) {
    const Search *search = data;
    const Graph *graph = search->graph;
    const DominatorTree tree = *graph->tree;
    Worker *worker = &search->workers[index];
    NodeCursor cursor = nodes_from(&graph->numbering, first);
    for (Node node = first; node < end;) {
        Measured batch[MEASURED_AT_ONCE];
        size_t count = 0;
        for (; node < end && count < MEASURED_AT_ONCE; node++) {
            Position position = worker->recent[node % RECENT].position = nodes_next(&cursor);
            worker->recent[node % RECENT].next = node + 1;
            Rank ahead = tree_rank(&tree, end - node > LOOKAHEAD ? node + LOOKAHEAD : node);
            __builtin_prefetch(&search->parents[ahead]);
            __builtin_prefetch(&search->held[ahead]);
            __builtin_prefetch(&tree.types[ahead]);
            __builtin_prefetch(&tree.nodes[ahead]);
            if (tree_reach(&tree, node) != REACH_STRONG)
                continue;
            batch[count] = (Measured){frozen_object_at(graph->heap, position), node, .rank = tree_rank(&tree, node)};
            __builtin_prefetch(batch[count++].object.bytes + PAGE_BYTES);
        }
        measurer_measure(search->measurer, batch, count);
        for (size_t i = 0; i < count; i++)
            if (batch[i].bytes && search->kinds >> batch[i].kind & 1)
                waste_record(search, worker, &batch[i]);
    }
}

static void entry_merge(void *entry, void *value G_GNUC_UNUSED, void *findings) {
    entry_add(findings, NULL, entry);
}

static void entry_list(void *entry, void *value G_GNUC_UNUSED, void *findings) {
    g_array_append_vals(findings, &((Entry *)entry)->finding, 1);
}

GArray *waste_find(Graph *graph, unsigned kinds, GError **error) {
    const Rank *parents = tree_parents(graph->tree, error);
    g_autoptr(Measurer) measurer = parents ? measurer_new(graph, parents, error) : NULL;
    g_auto(Bulk) held = {0};
    if (!measurer || !bulk_resize(&held, (size_t)graph->tree->count * sizeof(Rank), graph->heap->scratch, error))
        return NULL;
    blame_assign(graph, parents, held.data);
    g_autofree Worker *workers = g_new0(Worker, MAX_WORKERS);
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        workers[i].findings = g_hash_table_new_full(entry_hash, entries_equal, g_free, NULL);
    progress_begin(graph->vm->progress, "looking for waste", 0);
    bool done = parallel_for(graph->numbering.count, graph->vm->progress, nodes_search,
                             &(Search){graph, measurer, kinds, parents, held.data, workers}, error);

    g_autoptr(GHashTable) all = workers[0].findings;
    for (unsigned i = 1; i < MAX_WORKERS; i++) {
        g_hash_table_foreach(workers[i].findings, entry_merge, all);
        g_hash_table_unref(workers[i].findings);
    }
    GArray *findings = done ? g_array_new(FALSE, FALSE, sizeof(Finding)) : NULL;
    if (findings)
        g_hash_table_foreach(all, entry_list, findings);
    return findings;
}

void finding_append_holder(const Graph *graph, const Finding *finding, GString *out) {
    if (finding->holder == NO_NODE) {
        g_string_append(out, "(roots, or shared between them)");
        return;
    }
    Oop holder = graph_oop(graph, finding->holder);
    const Klass *mirrored = is_static(holder.klass, finding->offset) ? mirror_klass(graph->vm, &holder) : NULL;
    g_string_append(out, (mirrored ?: holder.klass)->name);
    if (finding->offset)
        reference_append_name(graph->vm, &holder, finding->offset, g_string_append_c(out, '.'));
    else if (holder.klass->kind != KLASS_ARRAY)
        g_string_append(out, " (through several fields)");
}
