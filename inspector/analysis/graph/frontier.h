// The queue of a breadth-first search from the roots. It yields each object once, by a shortest path of the strongest
// kind, and holds only two levels at a time:
//
//     for (Arrival arrival; frontier_next(&frontier, &arrival);)
//         for each reference of the object
//             frontier_offer(&frontier, (Arrival){target, label, from}, strength);
//     return frontier_check(&frontier, error);
#pragma once

#include "analysis/graph/source.h"

// An object that has been found. `label` and `from` are the finder's to fill; a root has 0 and FROM_ROOT.
typedef struct {
    Position position;
    uint32_t label; // of LABEL_BITS
    uint32_t from;
} Arrival;
enum { LABEL_BITS = 64 - POSITION_BITS };
static const uint32_t FROM_ROOT = UINT32_MAX;

// An Arrival while it waits. The compiler would write bit fields byte by byte.
typedef struct __attribute__((packed, aligned(4))) {
    uint64_t position_and_label;
    uint32_t from;
} Queued;

// All zeros is an empty one.
typedef struct {
    Links early;
    Links late; // they join after `delay` levels, so that a slightly longer path beats theirs
    unsigned delay;
    const uint64_t *within; // optional, by Position: the only objects that are worth passing
} SearchRoots;

void search_roots_clear(SearchRoots *roots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SearchRoots, search_roots_clear)

typedef struct {
    // All private.
    const Queued *next, *end; // the part of this level that is being given out
    size_t left;              // of the level, after that
    Queued *top, *limit;      // the room in the coming one
    Bulk levels[2], *coming;
    Bulk unseen; // by Position
    const GraphSource *source;
    const SearchRoots *roots; // NULL once all have joined
    uint64_t depth, done;
    Strengths follow;
    Strength strength;                              // the weakest that is being followed
    GArray *put_off, *weaker[STRENGTH_PHANTOM + 1]; // of Arrival
    GError *error;
} Frontier;

// Fills a zeroed frontier. A reference that is not strong is followed if it is in `follow`, and only once the stronger
// ones lead no further. The roots must outlive the frontier.
bool frontier_init(Frontier *frontier, const GraphSource *source, const SearchRoots *roots, Strengths follow,
                   GError **error);
void frontier_clear(Frontier *frontier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frontier, frontier_clear)

// False if the search ended for want of memory, or was cancelled.
bool frontier_check(Frontier *frontier, GError **error);

// Private.
bool frontier_advance(Frontier *frontier);
void frontier_grow(Frontier *frontier);
void frontier_offer_weaker(Frontier *frontier, Arrival arrival, Strength strength);

// How many arrivals ahead their objects are fetched. So many more than a level holds can be read.
enum { FRONTIER_LOOKAHEAD = 24 };

// After frontier_next: a position within the bitmap, most likely that of an object that will soon arrive.
ALWAYS_INLINE Position frontier_ahead(const Frontier *frontier) {
    return frontier->next[FRONTIER_LOOKAHEAD - 1].position_and_label >> LABEL_BITS;
}

ALWAYS_INLINE bool frontier_next(Frontier *frontier, Arrival *arrival) {
    if (G_UNLIKELY(frontier->next == frontier->end) && !frontier_advance(frontier))
        return false;
    const Queued *next = frontier->next++;
    *arrival =
        (Arrival){next->position_and_label >> LABEL_BITS, next->position_and_label % (1 << LABEL_BITS), next->from};
    __builtin_prefetch((const uint64_t *)frontier->unseen.data + frontier_ahead(frontier) / 64, 1);
    return true;
}

// False once the object has been found, and where none starts.
ALWAYS_INLINE bool frontier_is_new(const Frontier *frontier, Position position) {
    return bit_test(frontier->unseen.data, position);
}

// True if the object may arrive this way. It does not branch on that, which a dense graph makes a matter of chance.
ALWAYS_INLINE bool frontier_offer(Frontier *frontier, Arrival arrival, Strength strength) {
    bool is_new = frontier_is_new(frontier, arrival.position);
    if (G_UNLIKELY(strength != STRENGTH_STRONG) &&
        (strength > frontier->strength || !(frontier->follow >> strength & 1))) {
        frontier_offer_weaker(frontier, arrival, strength);
        return is_new;
    }
    if (G_UNLIKELY(frontier->top == frontier->limit))
        frontier_grow(frontier);
    bit_clear(frontier->unseen.data, arrival.position);
    *frontier->top = (Queued){arrival.position << LABEL_BITS | arrival.label, arrival.from};
    frontier->top += is_new;
    return is_new;
}

// It arrives again when nothing else of its strength is left.
static inline void frontier_put_off(Frontier *frontier, Arrival arrival) {
    g_array_append_val(frontier->put_off, arrival);
}
