// The tree reuses the arrays of the depth-first search and of Semi-NCA, since faulting in fresh pages is slow.
#include "analysis/dominators/dominator_tree.h"

#include "analysis/dominators/spanning_tree.h"
#include "analysis/graph/parallel_for.h"

enum { DESCRIBED_AT_ONCE = 128, LOOKAHEAD = 64 };

// `below` starts as zeros. A dominator comes before its objects in either order.
static void ranks_assign(const Order *dominators, Order count, uint32_t *below, Rank *ranks, Rank *ends) {
    for (Order order = count - 1; order > 0; order--)
        ranks[order] = below[dominators[order]] += below[order] + 1; // so far, the distance from its dominator's end
    ranks[0] = ROOT_RANK;
    ends[ROOT_RANK] = below[0] = count;
    for (Order order = 1; order < count; order++) {
        Rank rank = ranks[order] = below[dominators[order]] - ranks[order];
        ends[rank] = below[order] += rank + 1;
    }
}

typedef struct {
    const GraphSource *source;
    Rank *ranks;             // by Node
    const Rank *order_ranks; // by Order; the types take their place
    Node *nodes;             // the rest by Rank
    uint32_t *types, *words;
    Tally tallies[MAX_WORKERS][REACH_COUNT];
} Filling;

static void ranks_translate(void *data, unsigned worker G_GNUC_UNUSED, Node first, Node end) {
    const Filling *filling = data;
    for (Rank *rank = filling->ranks + first; rank < filling->ranks + end; rank++) {
        if (rank + LOOKAHEAD < filling->ranks + end)
            __builtin_prefetch(&filling->order_ranks[rank[LOOKAHEAD]]);
        *rank = *rank == 0 ? MOST_NODES + REACH_NONE : *rank > MOST_NODES ? *rank : filling->order_ranks[*rank];
    }
}

static void facts_scatter(void *data, unsigned worker, Node first, Node end) {
    Filling *filling = data;
    ObjectFacts facts[DESCRIBED_AT_ONCE];
    for (size_t count; (count = MIN(end - first, DESCRIBED_AT_ONCE)); first += count) {
        for (const Rank *rank = filling->ranks + first; rank < filling->ranks + first + count; rank++) {
            __builtin_prefetch(&filling->nodes[*rank], 1);
            __builtin_prefetch(&filling->types[*rank], 1);
            __builtin_prefetch(&filling->words[*rank], 1);
        }
        filling->source->describe(filling->source, first, count, facts);
        for (size_t i = 0; i < count; i++) {
            Rank rank = filling->ranks[first + i];
            if (G_UNLIKELY(rank > MOST_NODES)) {
                tally_add(&filling->tallies[worker][rank - MOST_NODES],
                          (Tally){1, (uint64_t)facts[i].words * WORD_BYTES});
                continue;
            }
            filling->nodes[rank] = first + i;
            filling->types[rank] = facts[i].type;
            filling->words[rank] = facts[i].words;
        }
    }
}

static void words_accumulate(uint32_t *words, Rank count, GArray *carries) {
    uint32_t sum = words[ROOT_RANK] = 0;
    for (Rank rank = 1; rank < count; rank++) {
        uint32_t own = words[rank];
        words[rank] = sum;
        if (G_UNLIKELY(__builtin_add_overflow(sum, own, &sum)))
            g_array_append_vals(carries, &(Rank){rank + 1}, 1);
    }
    words[count] = sum;
}

static bool tree_fill(DominatorTree *tree, const GraphSource *source, GError **error) {
    Rank count = tree->count;
    Node *dominators = tree->arrays[1].data;
    Rank *order_ranks = tree->arrays[2].data;
    uint32_t *sums = tree->arrays[3].data;
    progress_begin(source->progress, "adding up sizes", 0);
    ranks_assign(dominators, count, sums, order_ranks, order_ranks + count);
    Filling filling = {source, tree->arrays[0].data, order_ranks, dominators, order_ranks, .words = sums};
    if (!parallel_for(source->numbering->count, source->progress, ranks_translate, &filling, error) ||
        !parallel_for(source->numbering->count, source->progress, facts_scatter, &filling, error))
        return false;
    filling.nodes[ROOT_RANK] = NO_NODE;
    filling.types[ROOT_RANK] = 0;
    words_accumulate(sums, count, tree->carries);
    tree->ranks = filling.ranks;
    tree->nodes = filling.nodes;
    tree->types = filling.types;
    tree->ends = order_ranks + count;
    tree->sums = sums;
    tree->tallies[REACH_STRONG] = (Tally){count - 1, tree_retained(tree, ROOT_RANK)};
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        for (Reach reach = REACH_SOFT; reach < REACH_COUNT; reach++)
            tally_add(&tree->tallies[reach], filling.tallies[worker][reach]);
    return true;
}

DominatorTree *dominator_tree_build(const GraphSource *source, GError **error) {
    g_autoptr(DominatorTree) tree = g_new(DominatorTree, 1);
    *tree = (DominatorTree){.carries = g_array_new(FALSE, FALSE, sizeof(Rank)), .scratch = source->scratch};
    g_auto(SpanningTree) spanning = {0};
    if (!spanning_search(source, &spanning, error) ||
        !spanning_to_dominators(source, &spanning, &tree->arrays[3], error))
        return NULL;
    tree->count = spanning.count;
    tree->broken = spanning.broken;
    tree->arrays[0] = spanning.orders;
    tree->arrays[1] = spanning.parents;
    tree->arrays[2] = spanning.spare;
    spanning = (SpanningTree){0};
    return tree_fill(tree, source, error) ? g_steal_pointer(&tree) : NULL;
}

void dominator_tree_free(DominatorTree *tree) {
    for (size_t i = 0; i < G_N_ELEMENTS(tree->arrays); i++)
        bulk_clear(&tree->arrays[i]);
    bulk_clear(&tree->parents);
    g_array_unref(tree->carries);
    g_free(tree);
}

DominatorTree *graph_tree(Graph *graph, GError **error) {
    if (!graph->tree && (graph->tree = dominator_tree_build(&graph->source, error)))
        graph->broken = graph->tree->broken;
    graph->tree_free = dominator_tree_free;
    return graph->tree;
}

Reach graph_reach(Graph *graph, Position object, GError **error) {
    for (int strongly = 1; strongly >= 0 && !graph->tree; strongly--) {
        const uint64_t *reached = graph_reached(graph, strongly, error).bits;
        if (!reached)
            return REACH_COUNT;
        if (bit_test(reached, object) == strongly)
            return strongly ? REACH_STRONG : REACH_NONE;
    }
    const DominatorTree *tree = graph_tree(graph, error);
    return tree ? tree_reach(tree, numbering_rank(&graph->numbering, object)) : REACH_COUNT;
}

Rank tree_parent(const DominatorTree *tree, Rank rank) {
    Rank parent = rank - 1;
    while (tree_end(tree, parent) <= rank)
        parent--;
    return parent;
}

const Rank *tree_parents(DominatorTree *tree, GError **error) {
    if (tree->parents.size)
        return tree->parents.data;
    if (!bulk_resize(&tree->parents, tree->count * sizeof(Rank), tree->scratch, error))
        return NULL;
    Rank *parents = tree->parents.data;
    for (Rank rank = 1; rank < tree->count; rank++) {
        Rank parent = rank - 1;
        while (tree_end(tree, parent) <= rank)
            parent = parents[parent];
        parents[rank] = parent;
    }
    return parents;
}
