// A breadth-first search from the roots, which finds the shortest paths to chosen objects, or to all.
#pragma once

#include "analysis/graph/source.h"

static const uint32_t NO_STEP = UINT32_MAX;

typedef struct {
    Node node;
    uint32_t from; // the index of an earlier step; NO_STEP where a root refers to the node
} Step;

typedef struct {
    const Links *roots;
    const Links *late_roots; // optional: they join after `delay` levels, so that a slightly longer path beats theirs
    unsigned delay;
    Strengths follow;        // a weaker reference is followed only once the stronger ones lead no further
    const uint64_t *targets; // a bit for each Node; NULL to go everywhere
    uint64_t wanted;         // it ends when it has found this many of them
    bool skirts_targets;     // it goes on from a target only once nothing else is left
} SearchQuery;

// All zeros is an empty one.
typedef struct {
    Step *steps; // in the order of their discovery
    size_t count;
    Bulk bulk;
} Steps;

bool steps_search(const GraphSource *source, const SearchQuery *query, Steps *steps, GError **error);
void steps_clear(Steps *steps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Steps, steps_clear)

// The index of the step that found the node; NO_STEP if none did.
uint32_t steps_find(const Steps *steps, Node node);

// A zeroed bitmap for SearchQuery.targets, to be freed with g_free.
static inline uint64_t *bits_new(uint64_t count) {
    return g_new0(uint64_t, count / 64 + 1);
}

static inline void bit_set(uint64_t *words, uint64_t bit) {
    words[bit / 64] |= 1ULL << bit % 64;
}
