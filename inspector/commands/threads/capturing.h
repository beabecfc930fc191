// What `threads` and `locks` have in common.
#pragma once

#include "analysis/virtual_threads.h"
#include "commands/request.h"
#include "vm/stacks/stacks.h"

// Fits Command.estimate.
void capture_estimate(Call *call, Cost *cost);

// Reads an object that a thread refers to. Its class is NULL if nothing is there, as while a debugger holds a
// collection.
Oop object_peek(Vm *vm, Address address);
