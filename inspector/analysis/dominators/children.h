// The objects that one object immediately dominates.
#pragma once

#include "analysis/dominators/dominator_tree.h"

typedef struct {
    uint64_t retained;
    Rank rank;
} Child;

uint64_t children_count(const DominatorTree *tree, Rank rank);

// The `wanted` largest children, each a Child, largest first, of those that retain at least `least`.
GArray *children_select(const DominatorTree *tree, Rank rank, uint64_t wanted, uint64_t least);

// By Node, for those of its children that the object refers to itself: the slot plus one.
GHashTable *children_slots(Graph *graph, Rank rank, const GArray *children);
