// Finds the objects of a frozen heap: those that the roots reach, by tracing on all processors, or all, by walking.
#pragma once

#include "heap/census.h"
#include "heap/trace/frozen_heap.h"

// A zeroed Marks is empty.
typedef struct {
    Bulk starts;          // a bit for each Position at which an object was found; frozen_object_at can read each
    GArray *tallies;      // of Tally, by Klass.index
    GArray *conservative; // the same for those of them that only conservative roots lead to; NULL if there are none
    uint64_t broken;      // references that led to no object, which only damage explains
    char *damage;         // the first thing found wrong, or NULL
} Marks;

void marks_clear(Marks *marks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marks, marks_clear)

// A bit for each Strength of reference that a trace follows.
typedef unsigned Strengths;
enum {
    // The references that a full collection follows while memory is not short.
    FOLLOW_LIVE = 1 << STRENGTH_STRONG | 1 << STRENGTH_SOFT | 1 << STRENGTH_FINAL,
    FOLLOW_ALL = FOLLOW_LIVE | 1 << STRENGTH_WEAK | 1 << STRENGTH_PHANTOM, // and the weak roots
};

// Fills empty marks with the objects that the GC roots reach. See conservative.h for words that may or may not be
// roots.
bool heap_trace(FrozenHeap *heap, Strengths follow, Marks *marks, GError **error);

// Fills empty marks with every object that can be found: by a walk where that works, else by a trace of every
// reference.
bool heap_mark_all(FrozenHeap *heap, Marks *marks, GError **error);

// Allocates the bitmap and the tallies, for heap_trace and heap_mark_all.
bool marks_init(Marks *marks, const FrozenHeap *heap, GError **error);
