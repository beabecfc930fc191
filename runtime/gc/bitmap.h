// The mark bitmap: a bit for each word of the heap, set where an object starts. It is clear between uses.
#pragma once

#include "heap/heap.h"

enum { BITMAP_WORD_SPAN = 64 * OBJECT_ALIGNMENT, WALK_PREFETCH_DISTANCE = 4096 };

// Biased so that addresses index it directly.
ALWAYS_INLINE uint64_t *bitmap_base(void) {
    return (uint64_t *)(segment->mark_bitmap - segment->heap.start / BITMAP_WORD_SPAN * sizeof(uint64_t));
}

ALWAYS_INLINE uint64_t bitmap_bit(const void *address) {
    return UINT64_C(1) << ((uintptr_t)address / OBJECT_ALIGNMENT % 64);
}

ALWAYS_INLINE bool bitmap_test(const uint64_t *bitmap, const void *address) {
    return bitmap[(uintptr_t)address / BITMAP_WORD_SPAN] & bitmap_bit(address);
}

ALWAYS_INLINE void bitmap_set(uint64_t *bitmap, const void *address) {
    bitmap[(uintptr_t)address / BITMAP_WORD_SPAN] |= bitmap_bit(address);
}

// The words that cover a space's objects.
static inline uint64_t *bitmap_of_space(const struct space *space, size_t *words) {
    *words = align_up(space_used(space), BITMAP_WORD_SPAN) / BITMAP_WORD_SPAN;
    return bitmap_base() + (uintptr_t)space->bottom / BITMAP_WORD_SPAN;
}

static inline void bitmap_clear(const struct space *space) {
    size_t words = 0;
    uint64_t *first = bitmap_of_space(space, &words);
    memset(first, 0, words * sizeof *first);
}

// Steps through the marked objects of a range. The next address comes from the bitmap, not from the object's size, so
// the processor can fetch several objects at once.
struct marked {
    const uint64_t *bitmap;
    uint64_t bits;
    size_t word, end_word;
};

// Nothing may be marked between `end` and the next multiple of BITMAP_WORD_SPAN.
ALWAYS_INLINE struct marked marked_in(const char *start, const char *end) {
    struct marked marked = {bitmap_base(), 0, (uintptr_t)start / BITMAP_WORD_SPAN,
                            align_up((uintptr_t)end, BITMAP_WORD_SPAN) / BITMAP_WORD_SPAN};
    if (start < end)
        marked.bits = marked.bitmap[marked.word] & -bitmap_bit(start);
    return marked;
}

ALWAYS_INLINE oop marked_next(struct marked *marked) {
    while (!marked->bits) {
        if (++marked->word >= marked->end_word)
            return NULL;
        marked->bits = marked->bitmap[marked->word];
    }
    uintptr_t address = marked->word * BITMAP_WORD_SPAN + (size_t)__builtin_ctzl(marked->bits) * OBJECT_ALIGNMENT;
    marked->bits &= marked->bits - 1;
    __builtin_prefetch((char *)address + WALK_PREFETCH_DISTANCE, 1);
    return (oop)address;
}
