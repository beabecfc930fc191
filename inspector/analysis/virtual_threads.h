// Finds threads, and other objects, that no table of the VM lists.
#pragma once

#include "model/vm.h"

// The Address of every virtual thread. It walks the heap (see heap_walk) if the JDK does not track them all.
GArray *virtual_threads_find(Vm *vm, GError **error);
// True if that takes a trace, and so a copy of the heap.
bool virtual_threads_need_trace(Vm *vm);

// The Address of each instance of the named class or a subclass, by a walk of the heap.
GArray *addresses_find(Vm *vm, const char *class_name, GError **error);

// About the memory that the stacks of the virtual threads that the JDK tracks would take.
uint64_t virtual_threads_memory_estimate(Vm *vm);
