// A bit for each place in the heap where an object starts.
#pragma once

#include "heap/walk/walk.h"

typedef struct {
    Span heap;
    uint64_t *words; // a bit for each 8 bytes; only the pages that hold a set bit take memory
} Starts;

// Walks the heap (see heap_walk), past any damage, into zeroed `starts` and `census`.
bool starts_find(Vm *vm, Starts *starts, Census *census, GError **error);
void starts_clear(Starts *starts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Starts, starts_clear)

// For any address.
static inline bool starts_contain(const Starts *starts, Address address) {
    uint64_t offset = address - starts->heap.start;
    uint64_t bit = offset / WORD_BYTES;
    return offset < starts->heap.end - starts->heap.start && offset % WORD_BYTES == 0 &&
           starts->words[bit / 64] >> bit % 64 & 1;
}

// The first start in the span, which lies in the heap; its end if there is none.
Address starts_next(const Starts *starts, Span span);
