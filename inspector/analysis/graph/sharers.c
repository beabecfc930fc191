#include "analysis/graph/sharers.h"

#include "analysis/graph/sieve.h"

enum { MOST_SHARERS = 12, MOST_OF_A_CLASS = 4, MOST_ROUTES = 3 };

static Rank pile_typical(const Pile *pile) {
    return pile->members[pile->count / 2];
}

// One object alone is a pile of several only once like piles are merged.
static bool may_be_shared(Graph *graph, const GPtrArray *piles, const Pile *pile) {
    const DominatorTree *tree = graph->tree;
    bool is_several = pile->count > 1;
    for (guint i = 0; i < piles->len && !is_several; i++)
        is_several =
            piles->pdata[i] != pile && tree->types[((Pile *)piles->pdata[i])->largest] == tree->types[pile->largest];
    return is_several && !rank_is_held_by(graph, pile_typical(pile), pile->holder) &&
           tree_parent(tree, pile_typical(pile)) == pile->holder;
}

static bool comes_from_outside(const DominatorTree *tree, const Edge *edge) {
    Rank member = tree_rank(tree, edge->to);
    return edge->strength == STRENGTH_STRONG && tree_reach(tree, edge->from) == REACH_STRONG &&
           (tree_rank(tree, edge->from) < member || tree_rank(tree, edge->from) >= tree_end(tree, member));
}

static uint32_t holder_type(const DominatorTree *tree, const Edge *edge) {
    return tree->types[tree_rank(tree, edge->from)];
}

// Many holders of one class mostly tell the same story.
static void sharers_choose(const DominatorTree *tree, const GArray *edges, const Pile *pile, GArray *chosen) {
    Node member = tree->nodes[pile_typical(pile)];
    guint first = chosen->len;
    for (guint i = 0; i < edges->len && chosen->len - first < MOST_SHARERS; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        if (edge->to != member || !comes_from_outside(tree, edge))
            continue;
        unsigned alike = 0;
        for (guint k = first; k < chosen->len; k++) {
            const Edge *other = &g_array_index(chosen, Sharer, k).edge;
            alike += other->from == edge->from ? MOST_OF_A_CLASS : holder_type(tree, other) == holder_type(tree, edge);
        }
        if (alike < MOST_OF_A_CLASS)
            g_array_append_vals(chosen, &(Sharer){tree->nodes[pile->largest], *edge}, 1);
    }
}

GArray *sharers_find(Graph *graph, const GPtrArray *piles, Bulk *leads, GError **error) {
    g_autofree Node *members = g_new(Node, 2UL * piles->len); // the typical ones, and then the largest
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    for (guint i = 0; i < piles->len; i++) {
        if (!may_be_shared(graph, piles, piles->pdata[i]))
            continue;
        members[shared->len] = graph->tree->nodes[pile_typical(piles->pdata[i])];
        g_ptr_array_add(shared, piles->pdata[i]);
    }
    if (!shared->len)
        return g_array_new(FALSE, FALSE, sizeof(Sharer));
    for (guint i = 0; i < piles->len; i++)
        members[shared->len + i] = graph->tree->nodes[((Pile *)piles->pdata[i])->largest];
    if (!sieve_leads(graph, members, shared->len + piles->len, leads, error))
        return NULL;
    g_autoptr(GArray) edges = graph_referrers(graph, leads->data, members, shared->len, error);
    GArray *chosen = edges ? g_array_new(FALSE, FALSE, sizeof(Sharer)) : NULL;
    for (guint i = 0; chosen && i < shared->len; i++)
        sharers_choose(graph->tree, edges, shared->pdata[i], chosen);
    return chosen;
}

static bool route_passes(const Route *route, Node node) {
    for (guint i = 0; i < route->hops->len; i++)
        if (route_hop(route, i)->edge.to == node)
            return true;
    return false;
}

static int compare_lengths(const void *a, const void *b) {
    return compare_u64((*(Route *const *)a)->hops->len, (*(Route *const *)b)->hops->len);
}

void sharer_routes_add(Graph *graph, const GArray *sharers, const Search *search, const Route *route,
                       GPtrArray *routes) {
    Node largest = route_hop(route, route->hops->len - 1)->edge.to;
    g_autoptr(GHashTable) signatures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(signatures, route_signature(graph, route));
    for (guint i = 0; i < sharers->len; i++) {
        const Sharer *sharer = &g_array_index(sharers, Sharer, i);
        g_autoptr(Route) other = sharer->largest == largest ? route_of_node(graph, search, sharer->edge.from) : NULL;
        if (!other || route_passes(other, sharer->edge.to))
            continue;
        g_array_append_vals(other->hops, &(Hop){sharer->edge, 0}, 1);
        if (g_hash_table_add(signatures, route_signature(graph, other)))
            g_ptr_array_add(routes, g_steal_pointer(&other));
    }
    g_ptr_array_sort(routes, compare_lengths);
    g_ptr_array_set_size(routes, (int)MIN(routes->len, MOST_ROUTES));
}
