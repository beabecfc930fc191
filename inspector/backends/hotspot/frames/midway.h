// A stop is no safepoint. These tell what the threads of a target that stands still may be in the middle of.
#pragma once

#include "backends/hotspot/hotspot.h"

// True while a thread runs the VM's own code, where threads seldom stay for long. There it may have taken room in the
// heap that it has not yet claimed, or hold references where nothing finds them, as while it converts a frame.
bool thread_is_inside_vm(Vm *vm);

// Java code takes room from its TLAB first, and writes the new object's header afterwards.
typedef struct {
    Address tlab_top;
    Address object; // where the new one starts, unless its register has been put to another use since
} Allocation;

// An Allocation for each thread that may have stopped between those two steps. It leaves no fault.
GArray *allocations_list(Vm *vm);
