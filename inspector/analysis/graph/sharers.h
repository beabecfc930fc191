// The other ways to a pile whose members several objects hold, so that no one of those retains them.
#pragma once

#include "analysis/graph/piles.h"
#include "analysis/graph/route.h"

typedef struct {
    Node largest; // tells the pile
    Edge edge;    // to a typical member, since the largest is often the odd one
} Sharer;

// A few Sharers for each of the Piles that may be shared, from a scan of the heap if there is any. That makes an
// empty `leads` the objects that may lead to a sharer or to the largest member of any pile. NULL on error.
GArray *sharers_find(Graph *graph, const GPtrArray *piles, Bulk *leads, GError **error);

// Adds Routes through the sharers of the pile that `route` leads to, the shortest first, that are unlike it and each
// other. The search must have had the sharers as targets.
void sharer_routes_add(Graph *graph, const GArray *sharers, const Search *search, const Route *route,
                       GPtrArray *routes);
