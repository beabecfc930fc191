// Finds back references. They are not indexed, so each object that may be a referrer is scanned.
#include "analysis/graph/graph.h"
#include "analysis/graph/parallel_for.h"
#include "analysis/graph/target_map.h"

typedef struct {
    const Graph *graph;
    const uint64_t *among;
    const TargetMap *targets; // by Address
    GArray **found;           // by batch
} Scan;

typedef struct {
    const Scan *scan;
    Position from;
    GArray *edges;
} Referrer;

ALWAYS_INLINE void edge_add_if_wanted(void *data, Address object, HeapSlot slot, Strength strength) {
    const Referrer *referrer = data;
    if (!target_map_get(referrer->scan->targets, object))
        return;
    const Graph *graph = referrer->scan->graph;
    Edge edge = {numbering_rank(&graph->numbering, referrer->from), graph_node(graph, object), slot, strength};
    g_array_append_val(referrer->edges, edge);
}

static void batch_scan(void *data, unsigned worker G_GNUC_UNUSED, Node first, Node end) {
    const Scan *scan = data;
    FrozenHeap *heap = scan->graph->heap;
    GArray *edges = scan->found[first / BATCH_LENGTH] = g_array_new(FALSE, FALSE, sizeof(Edge));
    WordRange words = numbering_words(&scan->graph->numbering, first, end);
    BitCursor among = bits_between(scan->among, words.first * 64, words.end * 64);
    for (Position position; bits_next(&among, &position);) {
        FrozenObject object = frozen_object_at(heap, position);
        frozen_object_visit_all(heap, &object, edge_add_if_wanted, &(Referrer){scan, position, edges});
    }
}

GArray *graph_referrers(const Graph *graph, const uint64_t *among, const Node *targets, size_t count, GError **error) {
    size_t batches = graph->numbering.count / BATCH_LENGTH + 1;
    g_auto(TargetMap) addresses = {0};
    g_autofree GArray **found = g_new0(GArray *, batches);
    for (size_t i = 0; i < count; i++)
        target_map_put(&addresses, graph_address(graph, targets[i]), true);
    Scan scan = {graph, among, &addresses, found};
    progress_begin(graph->vm->progress, "looking for referrers", 0);
    bool done = parallel_for(graph->numbering.count, graph->vm->progress, batch_scan, &scan, error);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (size_t i = 0; i < batches; i++) {
        g_autoptr(GArray) more = found[i];
        if (more)
            g_array_append_vals(edges, more->data, more->len);
    }
    return done ? g_steal_pointer(&edges) : NULL;
}
