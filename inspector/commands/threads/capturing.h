// What `threads` and `locks` have in common.
#pragma once

#include "commands/request.h"
#include "vm/stacks/stacks.h"

// Fits Command.estimate.
void capture_estimate(Call *call, Cost *cost);

// The Address of every virtual thread. It walks the heap (see heap_walk) if the JDK does not track them all.
GArray *virtual_threads_find(Vm *vm, GError **error);

// The Address of each instance of the classes, by a walk of the heap.
GArray *addresses_find(Vm *vm, const GPtrArray *klasses, GError **error);

// Reads an object that a thread refers to. Its class is NULL if nothing is there, as while a debugger holds a
// collection.
Oop object_peek(Vm *vm, Address address);
