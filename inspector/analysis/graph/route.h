// The way from a root to one object.
#pragma once

#include "analysis/graph/graph.h"
#include "analysis/graph/search.h"

typedef enum {
    ROUTES_SHORTEST,
    // What lasts, such as a static, is preferred to a frame that happens to hold the object too.
    ROUTES_LASTING,
} RoutePreference;

SearchRoots graph_search_roots(const Graph *graph, RoutePreference preference);

typedef struct {
    Edge edge;        // from NO_NODE for the first
    uint64_t skipped; // the hops just before it that are left out, being of the same field and class
} Hop;

typedef struct {
    const Root *root;
    GArray *hops; // of Hop, root first
} Route;

// As search_add_target and search_run; `within` is as in SearchRoots.
void search_add_node(Search *search, const Graph *graph, Node target, bool skirts);
bool graph_search(const Graph *graph, RoutePreference preference, const uint64_t *within, Search *search,
                  GError **error);
// The strongest and shortest way to one of that search's targets; NULL if it is unreachable.
Route *route_of_node(Graph *graph, const Search *search, Node node);
// All of that, for one node.
bool route_search(Graph *graph, RoutePreference preference, Node target, Route **route, GError **error);

void route_free(Route *route);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Route, route_free)

static inline const Hop *route_hop(const Route *route, guint index) {
    return &g_array_index(route->hops, Hop, index);
}

// What like routes have in common: all but threads, indices and the length of a chain. The caller frees it.
char *route_signature(Graph *graph, const Route *route);

// Appends the kind of a root and who holds it: "frame (main: Shop.main line 12, local order)".
void root_append_description(Vm *vm, const Root *root, GString *out);

// An OBJECT argument that leads to the route's end, which the caller frees; NULL if there is none.
char *route_object_path(Graph *graph, const Route *route);
