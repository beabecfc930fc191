// Virtual threads that are not mounted. Decoding many takes long, so that is done before the stop. The stop only
// compares the bytes that they were decoded from, and decodes again those that differ.
#pragma once

#include "backends/hotspot/frames/internal.h"

typedef struct {
    GArray *pending;  // the Address of each thread that is left for the stop
    GArray *evidence; // the bytes that the others were decoded from
    GArray *slices;   // of Slice: the reads that cover those bytes
} Unmounted;

void unmounted_clear(Unmounted *unmounted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unmounted, unmounted_clear)

// Before the stop, and before any other thread is added: adds those of StackRequest.unmounted that are not running.
Unmounted unmounted_read_early(Stacks *stacks);
// The time that the two functions below add to the pause.
double unmounted_estimate_ms(const Unmounted *unmounted);

// First in the stop: removes the threads that have run since.
void unmounted_check(Stacks *stacks, Unmounted *unmounted);
// Once the platform threads have been added, from the index `first_platform` on: adds the rest.
void unmounted_finish(Stacks *stacks, const Unmounted *unmounted, guint first_platform);
