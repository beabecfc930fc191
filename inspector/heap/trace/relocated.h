// The new copies of the objects that a concurrent collector has relocated, as far as its forwarding records last.
#pragma once

#include "heap/trace/frozen_heap.h"

// A zeroed RelocatedObjects is empty.
typedef struct {
    Bulk starts; // a bit for each Position at which such a copy lies; empty if nothing is on record
    // For each of the layout's regions: an address from which on all its objects came with the last relocation, or 0.
    Address *only_from;
} RelocatedObjects;

bool relocated_find(FrozenHeap *heap, RelocatedObjects *relocated, GError **error);
void relocated_clear(RelocatedObjects *relocated);
