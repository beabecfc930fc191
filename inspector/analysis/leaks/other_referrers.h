// The other paths to an accumulation point whose members are shared by several holders, so that no single holder
// retains them.
#pragma once

#include "analysis/leaks/accumulation_points.h"
#include "analysis/paths/root_path.h"

typedef struct {
    Node largest; // identifies the accumulation point
    Edge edge;    // to a typical member, since the largest is often the odd one
} OtherReferrer;

// A few OtherReferrers for each of the AccumulationPoints that may be shared, from a scan of the heap if there is any.
// Such a scan fills the empty `reaching` with the objects that may lead to a referrer, or to the largest member of any
// point. NULL on error.
GArray *other_referrers_find(Graph *graph, const GPtrArray *points, Bulk *reaching, GError **error);

// Adds RootPaths through the other referrers of the point at which `path` ends, shortest first, that differ from it and
// from each other. The search must have had the referrers as targets.
void other_paths_add(Graph *graph, const GArray *referrers, const Search *search, const RootPath *path,
                     GPtrArray *paths);
