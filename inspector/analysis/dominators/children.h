// The objects that one object immediately dominates.
#pragma once

#include "analysis/dominators/dominator_tree.h"

typedef struct {
    uint64_t retained;
    Rank rank;
} Child;

typedef struct {
    Rank heaviest; // ROOT_RANK if there is no child
    uint64_t heaviest_bytes, count;
} Children;

Children children_survey(const DominatorTree *tree, Rank rank);

// The `wanted` largest children, each a Child, largest first, of those that retain at least `least`.
GArray *children_select(const DominatorTree *tree, Rank rank, uint64_t wanted, uint64_t least);

// By Node, for those of its children that the object refers to itself: the slot plus one.
GHashTable *children_slots(Graph *graph, Rank rank, const GArray *children);

// Children that are sorted by size lie all over the heap. This prefetches the data needed to describe a few of them.
void children_prefetch(const Graph *graph, const Child *children, size_t count);
