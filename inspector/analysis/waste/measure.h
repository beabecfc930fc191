// What one object wastes.
#pragma once

#include "analysis/waste/waste.h"

typedef struct Measurer Measurer;

// `parents` are the tree's.
Measurer *measurer_new(Graph *graph, const Rank *parents, GError **error);
void measurer_free(Measurer *measurer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurer, measurer_free)

// The bytes to be won, or 0. Call it once for each rank, from any thread: of equal objects the first is the original.
uint64_t measurer_measure(Measurer *measurer, Rank rank, WasteKind *kind);
