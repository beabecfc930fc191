#include "analysis/graph/holders.h"

#include "vm/metadata/method.h"

enum { DEEPEST = 48, LONGEST_CYCLE = 8, MEMO_SLOTS = 1 << 14, STEPS_BETWEEN_LOOKS = 64 * 1024, LOOKAHEAD = 16 };

struct Holders {
    GPtrArray *list;    // of Holder
    GHashTable *by_key; // from a Holder's parent, step and class to its index
    GStringChunk *names;
};

static guint holder_hash(const void *item) {
    const Holder *holder = item;
    return (holder->parent * 0x9e3779b1 + g_direct_hash(holder->step)) * 31 + g_direct_hash(holder->class_name);
}

static gboolean holder_equal(const void *first, const void *second) {
    const Holder *a = first;
    const Holder *b = second;
    return a->parent == b->parent && a->step == b->step && a->class_name == b->class_name;
}

Holders *holders_new(void) {
    Holders *holders = g_new(Holders, 1);
    *holders = (Holders){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(holder_hash, holder_equal),
                         g_string_chunk_new(PAGE_BYTES)};
    return holders;
}

void holders_free(Holders *holders) {
    g_hash_table_unref(holders->by_key);
    g_ptr_array_unref(holders->list);
    g_string_chunk_free(holders->names);
    g_free(holders);
}

uint32_t holders_count(const Holders *holders) {
    return holders->list->len;
}

const Holder *holders_get(const Holders *holders, uint32_t index) {
    return holders->list->pdata[index];
}

void holders_append_path(const Holders *holders, uint32_t index, GString *out) {
    const Holder *holder = holders_get(holders, index);
    if (holder->parent != NO_STEP)
        holders_append_path(holders, holder->parent, out);
    g_string_append(out, holder->step);
}

// The pattern into which a step folds, or NO_STEP. The JDK's classes fold only into their parent, since a map within a
// map is no cycle.
static uint32_t fold_find(const Holders *holders, const Holder *key) {
    unsigned reach = g_str_has_prefix(key->class_name, "java.") ? 1 : LONGEST_CYCLE;
    for (uint32_t index = key->parent; index != NO_STEP && reach-- > 0; index = holders_get(holders, index)->parent)
        if (holders_get(holders, index)->class_name == key->class_name)
            return index;
    return key->depth > DEEPEST ? key->parent : NO_STEP;
}

static uint32_t holder_find(Holders *holders, uint32_t parent, const char *step, const char *class_name) {
    Holder key = {parent, parent == NO_STEP ? 0 : holders_get(holders, parent)->depth + 1,
                  g_string_chunk_insert_const(holders->names, step),
                  .class_name = g_string_chunk_insert_const(holders->names, class_name)};
    void *known;
    if (g_hash_table_lookup_extended(holders->by_key, &key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t fold = fold_find(holders, &key);
    if (fold != NO_STEP)
        return fold;
    Holder *holder = g_memdup2(&key, sizeof key);
    g_hash_table_insert(holders->by_key, holder, GUINT_TO_POINTER(holders->list->len));
    g_ptr_array_add(holders->list, holder);
    return holders->list->len - 1;
}

// Spares most steps the making of names.
typedef struct {
    const Shape *holder, *shape;
    HeapSlot slot;
    uint32_t parent, pattern;
} Memo;

typedef struct {
    Holders *holders;
    Graph *graph;
    GString *step, *class_name;
    Node holder; // of the last step
    const Shape *holder_shape;
    GArray *edges; // its Edges, unless it is an array
    guint next_edge;
    Memo memos[MEMO_SLOTS];
} Adding;

static const char *class_name_of(Adding *adding, Node node) {
    Oop object = graph_oop(adding->graph, node);
    const Klass *mirrored = object.klass->kind == KLASS_MIRROR ? mirror_klass(adding->graph->vm, &object) : NULL;
    g_string_printf(adding->class_name, "%s%s", mirrored ? MIRROR_PREFIX : "", (mirrored ?: object.klass)->name);
    return adding->class_name->str;
}

// Threads are left out, so that those of a pool merge.
static uint32_t root_pattern(Adding *adding, Node node) {
    const Root *root = graph_root(adding->graph, node);
    const char *class_name = class_name_of(adding, node);
    Method method;
    if (root->kind == ROOT_CLASS)
        g_string_assign(adding->step, root->klass->name);
    else if (root->kind == ROOT_FRAME && method_probe(adding->graph->vm, root->method, &method))
        g_string_printf(adding->step, "<local%s%s in %s.%s>", root->name ? " " : "", root->name ?: "",
                        method.holder->name, method.name);
    else
        g_string_printf(adding->step, "<%s %s>", root_kind_names[root->kind], class_name);
    return holder_find(adding->holders, NO_STEP, adding->step->str, class_name);
}

// Steps from one holder follow each other, mostly in the order of its edges. All elements of an array are alike.
static Edge edge_of_step(Adding *adding, Node from, Node to) {
    if (from != adding->holder) {
        adding->holder = from;
        adding->holder_shape = graph_object(adding->graph, from).shape;
        adding->next_edge = 0;
        g_array_set_size(adding->edges, 0);
        if (!adding->holder_shape->element_bytes)
            graph_edges(adding->graph, from, adding->edges);
    }
    for (guint tries = adding->edges->len; tries > 0; tries--) {
        Edge edge = g_array_index(adding->edges, Edge, adding->next_edge);
        adding->next_edge = adding->next_edge + 1 < adding->edges->len ? adding->next_edge + 1 : 0;
        if (edge.to == to)
            return edge;
    }
    bool to_class = adding->holder_shape->mirror && adding->holder_shape->mirror == graph_address(adding->graph, to);
    return (Edge){from, to, to_class ? SLOT_CLASS : adding->holder_shape->fixed_bytes, STRENGTH_STRONG};
}

static uint32_t step_pattern(Adding *adding, uint32_t parent, Node from, Node to, const Shape *shape) {
    Edge edge = edge_of_step(adding, from, to);
    const Shape *holder = adding->holder_shape;
    Memo *memo = &adding->memos[(parent * 0x9e3779b1 + shape->index * 97 + edge.slot / 4) % MEMO_SLOTS];
    if (memo->shape == shape && memo->holder == holder && memo->slot == edge.slot && memo->parent == parent)
        return memo->pattern;
    if (holder->element_bytes && edge.slot != SLOT_CLASS)
        g_string_assign(adding->step, "[*]");
    else
        edge_append_name(adding->graph, &edge, g_string_assign(adding->step, "."));
    uint32_t pattern = holder_find(adding->holders, parent, adding->step->str, class_name_of(adding, to));
    if (!holder->sized_by_field && !shape->sized_by_field) // the names in mirrors and chunks are their own
        *memo = (Memo){holder, shape, edge.slot, parent, pattern};
    return pattern;
}

// A bit for each step that is counted, or on the way to one.
static uint64_t *steps_needed(const Steps *steps, const uint64_t *counted) {
    uint64_t *needed = bits_new(steps->count);
    for (size_t i = steps->count; i-- > 0;) {
        if (!counted || bit_test(counted, steps->steps[i].node))
            bit_set(needed, i);
        if (bit_test(needed, i) && steps->steps[i].from != NO_STEP)
            bit_set(needed, steps->steps[i].from);
    }
    return needed;
}

// A step's `from` becomes its pattern.
static bool steps_merge(Adding *adding, Steps *steps, const uint64_t *counted, unsigned side, GError **error) {
    Graph *graph = adding->graph;
    g_autofree uint64_t *needed = steps_needed(steps, counted);
    Position ahead[LOOKAHEAD];
    for (size_t next = 0; next < steps->count + LOOKAHEAD; next++) {
        size_t index = next - LOOKAHEAD;
        if (next >= LOOKAHEAD && bit_test(needed, index)) {
            Step *step = &steps->steps[index];
            FrozenObject object = frozen_object_at(graph->heap, ahead[next % LOOKAHEAD]);
            const Step *from = step->from == NO_STEP ? NULL : &steps->steps[step->from];
            step->from = from ? step_pattern(adding, from->from, from->node, step->node, object.shape)
                              : root_pattern(adding, step->node);
            Holder *holder = adding->holders->list->pdata[step->from];
            if (!counted || bit_test(counted, step->node)) {
                if (holder->tallies[side].instances++ == 0)
                    holder->example = view_address(&graph->heap->view, object.position);
                holder->tallies[side].bytes += object.size;
            }
        }
        if (next < steps->count && bit_test(needed, next)) {
            ahead[next % LOOKAHEAD] = numbering_position(&graph->numbering, steps->steps[next].node);
            __builtin_prefetch(view_bytes(&graph->heap->view, ahead[next % LOOKAHEAD]));
        }
        if (next % STEPS_BETWEEN_LOOKS != 0)
            continue;
        graph->vm->progress->done = next;
        if (!progress_check(graph->vm->progress, error))
            return false;
    }
    return true;
}

bool holders_add(Holders *holders, Graph *graph, Steps *steps, const uint64_t *counted, unsigned side, GError **error) {
    g_autoptr(GString) step = g_string_new(NULL);
    g_autoptr(GString) class_name = g_string_new(NULL);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_autofree Adding *adding = g_new0(Adding, 1);
    adding->holders = holders;
    adding->graph = graph;
    adding->step = step;
    adding->class_name = class_name;
    adding->holder = NO_NODE;
    adding->edges = edges;
    progress_begin(graph->vm->progress, "merging paths", steps->count);
    return steps_merge(adding, steps, counted, side, error);
}
