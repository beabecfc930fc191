// The names of GC roots, edges and objects.
#include "analysis/graph/graph.h"
#include "model/threads.h"

bool root_is_transient(const Root *root) {
    return root->conservative ||
           (1U << root->kind & (ROOTS_FROM_STACKS | 1 << ROOT_JNI_LOCAL | 1 << ROOT_HANDLE_AREA | 1 << ROOT_MONITOR));
}

// Lower is better: lasting roots before transient ones, and named roots before unnamed ones.
static unsigned root_order(const Root *root) {
    unsigned of_kind = root->kind == ROOT_CLASS || root->kind == ROOT_JNI_GLOBAL ? 0
                       : root->kind == ROOT_THREAD                               ? 1
                       : !root_is_transient(root)                                ? 2
                       : root->kind == ROOT_FRAME                                ? 3 + !root->name + (root->local < 0)
                                                                                 : 6;
    return of_kind + 8 * root->conservative + 16 * root->weak;
}

// Among a thread's frames the outermost is best, since it holds the object longest.
const Root *graph_root(Graph *graph, Node node) {
    if (!graph->root_of_node) {
        graph->root_of_node = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < graph->roots->len; i++) {
            const Root *root = &g_array_index(graph->roots, Root, i);
            void *key = GUINT_TO_POINTER(graph_node(graph, g_array_index(graph->heap->roots, HeapRoot, i).object));
            const Root *best = g_hash_table_lookup(graph->root_of_node, key);
            if (!root->keeper && (!best || root_order(root) < root_order(best) ||
                                  (root_order(root) == root_order(best) && root->depth > best->depth)))
                g_hash_table_insert(graph->root_of_node, key, (void *)root);
        }
    }
    return g_hash_table_lookup(graph->root_of_node, GUINT_TO_POINTER(node));
}

typedef struct {
    Address object;
    GString *place;
    bool named;
} PlaceSearch;

static void place_consider(const FrameReference *held, void *data) {
    PlaceSearch *search = data;
    const JavaMethod *method = held->frame ? held->frame->method : NULL;
    if (held->object != search->object || !method || (search->named && !held->name))
        return;
    search->named = held->name != NULL;
    if (held->name)
        g_string_printf(search->place, "local %s", held->name);
    else if (held->role == HELD_LOCAL)
        g_string_printf(search->place, "local %d", held->index);
    else
        g_string_assign(search->place, held->role == HELD_MONITOR ? "lock" : "temporary");
    g_string_append_printf(search->place, " in %s.%s", method->holder->name, method->name);
}

static void chunk_place_append(Graph *graph, const Oop *chunk, Address object, GString *out) {
    g_autoptr(GString) place = g_string_new("stack");
    graph->stacks = graph->stacks ?: stacks_new(graph->vm, NULL);
    if (graph->stacks && !reader_has_fault(graph->vm->reader)) {
        chunk_visit_references(graph->stacks, chunk, place_consider, &(PlaceSearch){object, place, false});
        reader_check(graph->vm->reader, NULL); // the frames of a dead chunk may be those of code that is gone
    }
    g_string_append_printf(out, "(%s)", place->str);
}

void slot_append_name(Graph *graph, Position holder, HeapSlot slot, Position target, GString *out) {
    Oop object = graph_oop_at(graph, holder);
    if (slot == SLOT_CLASS)
        g_string_append(out, "(its class)");
    else if (slot >= SLOT_KEPT)
        g_string_append(out, g_array_index(graph->roots, Root, slot - SLOT_KEPT).kind == ROOT_CLASS ? "(defines)"
                                                                                                    : "(loader data)");
    else if (object.klass->kind == KLASS_STACK_CHUNK && slot >= object.klass->fixed_bytes)
        chunk_place_append(graph, &object, view_address(&graph->heap->view, target), out);
    else
        reference_append_name(graph->vm, &object, slot, out);
}

void edge_append_name(Graph *graph, const Edge *edge, GString *out) {
    slot_append_name(graph, numbering_position(&graph->numbering, edge->from), edge->slot,
                     numbering_position(&graph->numbering, edge->to), out);
}

char *graph_class_name(const Graph *graph, Node node) {
    const Klass *mirrored = graph_mirrored(graph, node);
    return g_strconcat(mirrored ? MIRROR_PREFIX : "", (mirrored ?: graph_oop(graph, node).klass)->name, NULL);
}
