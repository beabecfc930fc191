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

// One search for the strongest and shortest way to each of the nodes. It fills in a Route for each, or NULL for one
// that is unreachable. A route passes through another of the nodes only where there is no other way.
bool routes_find(Graph *graph, RoutePreference preference, const Node *nodes, size_t count, Route **routes,
                 GError **error);
void route_free(Route *route);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Route, route_free)

static inline const Hop *route_hop(const Route *route, guint index) {
    return &g_array_index(route->hops, Hop, index);
}

// Appends the kind of a root and who holds it: "frame (main: Shop.main line 12, local order)".
void root_append_description(Vm *vm, const Root *root, GString *out);

// An OBJECT argument that leads to the route's end, which the caller frees; NULL if there is none.
char *route_object_path(Graph *graph, const Route *route);
