// Tells objects from ghosts. A collector clears nothing that it frees, so whatever lay there before still seems to lie
// wherever no object does now. A ghost is often the former self of an object that lives on elsewhere.
#pragma once

#include "heap/trace/frozen_heap.h"

typedef enum {
    RULING_OBJECT, // alive or dead, but the only one of its kind
    // It may be half born, or a copy that nobody has adopted. It must not be counted, and may lead to what must be.
    RULING_DOUBTFUL,
    RULING_GHOST,
} Ruling;

typedef struct Judge Judge;

// `proven` has a bit for each Position at which an object is known to start, and must outlive the judge. NULL on error.
Judge *judge_new(FrozenHeap *heap, const uint64_t *proven, GError **error);
// False if some ruling was given without all the evidence, for lack of memory.
bool judge_check(Judge *judge, GError **error);
void judge_free(Judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judge, judge_free)

// For a position with a sound header. In ascending order, all rulings together take linear time.
Ruling judge_position(Judge *judge, Position position);
