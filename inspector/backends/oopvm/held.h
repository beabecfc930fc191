// A collection that a debugger holds half done, in which a reference need not point to where its object lies.
#pragma once

#include "backends/hotspot/hotspot.h"

// Which object moves where, in a full collection. It starts zeroed.
typedef struct {
    uint64_t stop; // the GcStamp.cycle_pauses at which it was read
    GArray *moves;
} MovePlan;

void move_plan_clear(MovePlan *plan);

// As Backend.locate, at this phase (enum oopvm_gc_phase). A word that is no reference stays as it is.
Address held_locate(Vm *vm, uint32_t phase, MovePlan *plan, Address reference);
