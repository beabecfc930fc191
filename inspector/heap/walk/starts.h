// A bit for each word of the heap, set where a walk has found an object to start.
#pragma once

#include "base/bitmap.h"
#include "heap/census.h"
#include "heap/heap_view.h"

typedef struct {
    Span heap; // whose words the bits stand for, unless there is a view
    uint64_t *words;
    const HeapView *view; // optional: the bits stand for its Positions
    size_t touched_bytes; // of `words`, where they are a sparse mapping
} Starts;

// Walks the heap (see heap_walk), past any damage, into a bitmap of zeros and a zeroed census.
bool starts_find(Vm *vm, const Starts *starts, Census *census, GError **error);

// For any address, where there is no view.
static inline bool starts_contain(const Starts *starts, Address address) {
    uint64_t offset = address - starts->heap.start;
    return offset < starts->heap.end - starts->heap.start && offset % WORD_BYTES == 0 &&
           bit_test(starts->words, offset / WORD_BYTES);
}
