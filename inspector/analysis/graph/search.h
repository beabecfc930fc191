// The shortest paths from the roots to chosen objects.
#pragma once

#include "analysis/graph/frontier.h"

typedef struct {
    Node node;
    uint32_t from; // the index of an earlier step; FROM_ROOT where a root refers to the node
} Step;

// The last step of the path to a target.
typedef struct {
    uint32_t from;
    bool exists;
} LastStep;

// All zeros is an empty one.
typedef struct {
    Step *steps; // of the objects that have led to others
    size_t count;

    Bulk bulk, target_bits; // the rest is private
    Numbering targets;
    Bulk ends; // by the number among the targets
} Search;

bool search_prepare(Search *search, const GraphSource *source, GError **error);
void search_clear(Search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

// An object must start there.
static inline void search_add_target(Search *search, Position target) {
    bit_set(search->target_bits.data, target);
}

// Runs once, until it has found all targets. With `skirts_targets` it goes on from one only once nothing else is left.
bool search_run(Search *search, const GraphSource *source, const SearchRoots *roots, bool skirts_targets,
                GError **error);

static inline LastStep search_end(const Search *search, Position target) {
    return ((const LastStep *)search->ends.data)[numbering_rank(&search->targets, target)];
}
