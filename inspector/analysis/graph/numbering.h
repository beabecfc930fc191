// Numbers the set bits of a bitmap, so that whatever is known of each object can lie in flat arrays.
#pragma once

#include "heap/trace/trace.h"

// All 32 bits are usable, except for a few reserved values at the top.
typedef uint32_t Node;
static const Node NO_NODE = UINT32_MAX;
static const Node MOST_NODES = UINT32_MAX - 16;

typedef struct {
    Node count;
    size_t word_count;
    const uint64_t *words; // a bit for each Position at which an object starts
    const Node *ranks;     // for each word, and one more: the bits in the words before it
    const uint64_t *hints; // for every HINT_SPACING-th node, and one more: the word that holds it
    Bulk starts, index;
} Numbering;

enum {
    HINT_SPACING = 64,
    POSITION_BITS = 40, // no Position has more
};

// Fills a zeroed numbering, and takes the bitmap.
bool numbering_init(Numbering *numbering, Bulk *starts, const char *scratch, GError **error);
void numbering_clear(Numbering *numbering);

// Makes an empty array a copy of the bitmap or of a subset, from which a search can clear the objects that it has seen.
bool numbering_copy_set(const Numbering *numbering, const uint64_t *set, Bulk *copy, const char *scratch,
                        GError **error);

// The node at the position or, if none starts there, the next.
static inline Node numbering_rank(const Numbering *numbering, Position position) {
    uint64_t before = numbering->words[position / 64] & ((1ULL << position % 64) - 1);
    return numbering->ranks[position / 64] + __builtin_popcountll(before);
}

// NO_NODE unless an object starts there.
static inline Node numbering_find(const Numbering *numbering, Position position) {
    return bit_test(numbering->words, position) ? numbering_rank(numbering, position) : NO_NODE;
}

Position numbering_position(const Numbering *numbering, Node node);

// Prefetches the memory that numbering_position will read.
ALWAYS_INLINE void numbering_prefetch(const Numbering *numbering, Node node) {
    __builtin_prefetch(&numbering->ranks[numbering->hints[node / HINT_SPACING]]);
    __builtin_prefetch(&numbering->words[numbering->hints[node / HINT_SPACING]]);
}

typedef struct {
    size_t first, end;
} WordRange;

// The words of the bitmap that stand for a batch of nodes, such that no two batches share one.
WordRange numbering_words(const Numbering *numbering, Node first, Node end);

// Gives the Positions of the nodes from `first` on, in order.
static inline BitCursor nodes_from(const Numbering *numbering, Node first) {
    Position end = numbering->word_count * 64;
    return bits_between(numbering->words, first < numbering->count ? numbering_position(numbering, first) : end, end);
}
