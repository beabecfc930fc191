// Sets of a graph's objects, as bitmaps by Position, that are thinned out on all processors.
#pragma once

#include "analysis/graph/graph.h"

// Makes an empty Bulk the objects of `among` whose classes are set in `wanted`, by Klass.index.
bool nodes_of_classes(const Graph *graph, const uint64_t *among, const bool *wanted, Bulk *set, GError **error);

// Makes an empty Bulk a set that holds the targets and every object from which references lead to one. It leaves out
// most of the others, much faster than a search could pass them.
bool nodes_leading_to(const Graph *graph, const Node *targets, size_t count, Bulk *set, GError **error);
