// The other ways to an accumulation point whose members several objects hold, so that no one of those retains them.
#pragma once

#include "analysis/leaks/accumulation_points.h"
#include "analysis/paths/root_path.h"

typedef struct {
    Node largest; // tells the accumulation point
    Edge edge;    // to a typical member, since the largest is often the odd one
} OtherReferrer;

// A few OtherReferrers for each of the AccumulationPoints that may be shared, from a scan of the heap if there is any.
// That makes an empty `leads` the objects that may lead to a referrer or to the largest member of any accumulation
// point. NULL on error.
GArray *other_referrers_find(Graph *graph, const GPtrArray *points, Bulk *leads, GError **error);

// Adds RootPaths through the referrers of the accumulation point that `GC root path` leads to, the shortest first, that
// are unlike it and each other. The search must have had the referrers as targets.
void other_paths_add(Graph *graph, const GArray *referrers, const Search *search, const RootPath *path,
                     GPtrArray *paths);
