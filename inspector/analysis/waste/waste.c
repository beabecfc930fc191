#include "analysis/waste/measure.h"
#include "base/parallel.h"

const char *const waste_kind_names[] = {"duplicate-strings",
                                        "duplicate-arrays",
                                        "empty-collections",
                                        "oversized-collections",
                                        "boxes",
                                        "direct-buffers",
                                        "padding",
                                        NULL};

typedef struct {
    const Graph *graph;
    Measurer *measurer;
    unsigned kinds;
    const Rank *parents;
    const Rank *held; // by Rank: the ancestor, or itself, that is in the field to blame
    GHashTable *findings[MAX_WORKERS];
} Search;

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

static void entry_add(GHashTable *findings, const Entry *more) {
    Entry *entry = g_hash_table_lookup(findings, more);
    if (!entry) {
        g_hash_table_add(findings, g_memdup2(more, sizeof *more));
        return;
    }
    Finding *sum = &entry->finding;
    sum->tally.instances += more->finding.tally.instances;
    sum->tally.bytes += more->finding.tally.bytes;
    if (more->finding.example_bytes > sum->example_bytes) {
        sum->example = more->finding.example;
        sum->example_bytes = more->finding.example_bytes;
    }
}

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

static Entry holder_of(const Search *search, Rank held) {
    const Graph *graph = search->graph;
    Rank parent = search->parents[held];
    if (parent == ROOT_RANK)
        return (Entry){.finding.holder = NO_NODE};
    Node node = graph->tree->nodes[parent];
    FrozenObject holder = graph_object(graph, node);
    KlassKind kind = holder.shape->klass->kind;
    FieldSearch field = {graph_address(graph, graph->tree->nodes[held]), 0};
    if (kind == KLASS_INSTANCE || kind == KLASS_MIRROR)
        frozen_object_visit(graph->heap, &holder, 0, field_consider, &field);
    bool of_statics = is_static(holder.shape->klass, field.offset);
    return (Entry){{.holder = node, .offset = field.offset},
                   of_statics ? (uint64_t)(node + 1) << 32 : holder.shape->index + 1};
}

static void ranks_search(void *data, unsigned worker, Node first, Node end) {
    Search *search = data;
    const DominatorTree *tree = search->graph->tree;
    if (!search->findings[worker])
        search->findings[worker] = g_hash_table_new_full(entry_hash, entries_equal, g_free, NULL);
    Entry entry = {0};
    Rank last_held = ROOT_RANK;
    for (Rank rank = MAX(first, 1); rank < end; rank++) {
        WasteKind kind;
        uint64_t bytes = measurer_measure(search->measurer, rank, &kind);
        if (!bytes || !(search->kinds >> kind & 1))
            continue;
        if (search->held[rank] != last_held)
            entry = holder_of(search, last_held = search->held[rank]);
        entry.finding = (Finding){
            kind, tree->types[rank], entry.finding.holder, entry.finding.offset, {1, bytes}, tree->nodes[rank], bytes};
        entry_add(search->findings[worker], &entry);
    }
}

static void entry_merge(void *entry, void *value G_GNUC_UNUSED, void *findings) {
    entry_add(findings, entry);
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
    Search search = {graph, measurer, kinds, parents, .held = held.data};
    progress_begin(graph->vm->progress, "looking for waste", 0);
    bool done = runs_share(graph->tree->count, graph->vm->progress, ranks_search, &search, error);

    g_autoptr(GHashTable) all = g_hash_table_new_full(entry_hash, entries_equal, g_free, NULL);
    for (unsigned i = 0; i < MAX_WORKERS; i++) {
        g_autoptr(GHashTable) part = search.findings[i];
        if (part)
            g_hash_table_foreach(part, entry_merge, all);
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
