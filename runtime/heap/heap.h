// The spaces of the heap. In address order: eden, two survivor spaces and the old space. Each has its largest size
// reserved, and grows by moving its end. From bottom to top a space is a run of objects, apart from live TLABs' tails.
//
// Whatever changes a space runs at a safepoint, or holds the allocator's lock.
#pragma once

#include "object/object.h"

enum { SPACE_ALIGNMENT = 64 << 10, HEAP_SPACES = 4 };

struct space {
    char *bottom, *top, *end;
    char *limit;     // the end of the reserved memory
    char *populated; // pages below need no preparing
    char *claimed;   // pages below are mapped, or some thread is mapping them
};

struct region {
    char *start;
    size_t words;
};

struct young_generation {
    struct region reserved;
    struct space *eden, *from, *to;
    uint32_t tenuring_threshold;
    size_t age_words[OOPVM_AGES];
};

struct old_generation {
    struct region reserved;
    struct space *space;
    bool has_grown; // since the last full collection
};

struct heap {
    struct region reserved;
    uint32_t total_collections;
    bool is_gc_active;
    struct young_generation *young_pointer, young;
    struct old_generation *old_pointer, old;
    struct space spaces[HEAP_SPACES];
};

extern struct heap *heap;

void heap_create(void);
// After a full collection: leaves the old generation half free, if it may, and grows the young one in step.
void heap_grow(void);
// The last resort before memory runs out.
void heap_grow_young_fully(void);
enum oopvm_space heap_space_of(const void *address);
// Whether an object other than a filler starts there. At a safepoint only.
bool heap_has_object(const void *address);
// The bytes in use and the capacity, by enum oopvm_space. One survivor space counts.
void heap_measure(uint64_t used[3], uint64_t capacity[3]);
// Covers dead memory, from MIN_OBJECT_SIZE bytes to 4 GiB, with a filler object.
void heap_fill(char *start, size_t size);

static inline size_t space_used(const struct space *space) {
    return space->top - space->bottom;
}

// Has that many bytes mapped in the background, in both the to space and the old space.
void pages_expect_survivors(size_t bytes);
void pages_destroy(void);
void space_populate(struct space *space, char *end);

// Call it before writing up to `end`.
static inline void space_prepare(struct space *space, char *end) {
    if (G_UNLIKELY(end > space->populated))
        space_populate(space, end);
}

// The object at or after `address`, or the space's top. At a safepoint only: a TLAB's unused tail is all zeros, which
// no mark word is.
static inline char *space_skip_unused(const struct space *space, char *address) {
    while (address < space->top && !*(uint64_t *)address)
        address += OBJECT_ALIGNMENT;
    return address;
}

static inline enum oopvm_promotion promotion_reason(unsigned age, unsigned threshold) {
    if (age < threshold)
        return OOPVM_PROMOTED_OVERFLOW;
    return age >= vm_flags.max_tenuring_threshold ? OOPVM_PROMOTED_AGE : OOPVM_PROMOTED_DYNAMIC_AGE;
}

// The old space.

void old_record_crossing(const char *start, size_t size);

// Enters an object in the block offset table.
static inline void old_record(const char *start, size_t size) {
    if ((((uintptr_t)start - 1) ^ ((uintptr_t)start + size - 1)) >> OOPVM_CARD_SHIFT)
        old_record_crossing(start, size);
}

// The object that covers `address`, which lies below the top.
oop old_object_at(const char *address);
// Takes memory from a hole, or returns NULL. The block is recorded, but holds no object yet.
char *old_take_hole(size_t size);
// Makes `size` bytes available above the top, past the end if `may_grow`. The caller moves the top.
bool old_make_room(size_t size, bool may_grow);

// For collections: allocates from a hole or from the top, or NULL.
static inline char *old_allocate(struct space *old, size_t size) {
    char *start = segment->old_free_bytes ? old_take_hole(size) : NULL;
    if (start)
        return start;
    start = old->top;
    if (G_UNLIKELY(start + size > MIN(old->end, old->populated)) && !old_make_room(size, true))
        return NULL;
    old->top = start + size;
    old_record(start, size);
    return start;
}

// Turns dead memory below the top into a hole.
void old_add_hole(char *start, size_t size);
void old_forget_holes(void);
