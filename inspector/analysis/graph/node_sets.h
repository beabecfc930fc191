// Sets of a graph's objects, as bitmaps by Position, that are thinned out on all processors.
#pragma once

#include "analysis/graph/graph.h"

enum { WORDS_AHEAD = 16 };

// Fetches the part of the heap for which a word of a set stands, unless that is empty.
ALWAYS_INLINE void word_prefetch(const HeapView *view, size_t index, uint64_t word) {
    for (unsigned offset = 0; word && offset < 64 * WORD_BYTES; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(view_bytes(view, index * 64) + offset);
}

// Makes an empty Bulk the objects of `among` whose classes are set in `wanted`, by Klass.index.
bool nodes_of_classes(const Graph *graph, const uint64_t *among, const bool *wanted, Bulk *set, GError **error);

// Makes an empty Bulk a set that holds the targets and every object from which references lead to one. It leaves out
// most of the others, much faster than a search could pass them.
bool nodes_leading_to(const Graph *graph, const Node *targets, size_t count, Bulk *set, GError **error);
