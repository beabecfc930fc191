// The first step towards dominators: a depth-first search along strong references, and then a search along the weaker
// ones.
#pragma once

#include "analysis/dominators/arcs.h"
#include "analysis/graph/source.h"

// A zeroed SpanningTree is empty.
typedef struct {
    Order count;     // of the objects that were reached, plus one
    Bulk orders;     // by Node: its Order; MOST_NODES + a Strength for one that only such references reach; else 0
    Bulk parents;    // by Order: the Order from which the search came
    Arcs arcs;       // all other strong references
    Bulk spare;      // the search's stack, whose pages are worth using again
    uint64_t broken; // strong references that lead to no object
} SpanningTree;

bool spanning_search(const GraphSource *source, SpanningTree *spanning, GError **error);
void spanning_clear(SpanningTree *spanning);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpanningTree, spanning_clear)

// Replaces each parent with the immediate dominator, and frees the arcs. It leaves `spare` with 8 bytes for each Order,
// and makes `zeros` an array of 4 zero bytes for each and one more.
bool spanning_to_dominators(const GraphSource *source, SpanningTree *spanning, Bulk *zeros, GError **error);
