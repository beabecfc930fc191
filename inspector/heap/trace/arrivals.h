// The copies that a concurrent collector has published, as far as it still has a record of them.
#pragma once

#include "heap/trace/frozen_heap.h"

// All zeros is an empty one.
typedef struct {
    Bulk starts; // a bit for each Position at which such a copy lies; empty if nothing is on record
    // For each of the layout's regions: an address from which on all its objects came with the last relocation, or 0.
    Address *only_from;
} Arrivals;

bool arrivals_find(FrozenHeap *heap, Arrivals *arrivals, GError **error);
void arrivals_clear(Arrivals *arrivals);
