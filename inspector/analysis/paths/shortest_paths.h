// The shortest paths from the roots to a few chosen objects.
#pragma once

#include "analysis/graph/target_map.h"
#include "analysis/paths/bfs_queue.h"

// An object on a path, in 9 bytes.
typedef struct __attribute__((packed)) {
    uint32_t from; // the index of an earlier step; FROM_ROOT where a root refers to the object
    uint32_t position_low;
    uint8_t position_high;
} Step;
_Static_assert(POSITION_BITS <= 40, "a Step holds a Position");

static inline Position step_position(const Step *step) {
    return (Position)step->position_high << 32 | step->position_low;
}

// A zeroed Search is empty.
typedef struct {
    Step *steps; // of the targets, and of the objects that have led to others
    size_t count;

    Bulk bulk; // the rest is private
    GArray *targets;
    TargetMap numbers; // by Position: the index in `targets`, plus one
} Search;

void search_clear(Search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

// An object must start at `target`. With `expands_last`, the search follows the target's references only once nothing
// else is left.
void search_add_target(Search *search, Position target, bool expands_last);

// Call it once. It searches until it has found all targets.
bool search_run(Search *search, const GraphSource *source, const SearchRoots *roots, GError **error);

// The last step of the path to a target; NULL if there is none.
const Step *search_last_step(const Search *search, Position target);
