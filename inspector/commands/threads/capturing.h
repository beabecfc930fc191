// What `threads` and `locks` have in common.
#pragma once

#include "analysis/virtual_threads.h"
#include "commands/request.h"
#include "model/threads.h"

// For Command.estimate. Virtual threads that the JDK does not track may take a copy of the heap to find.
void capture_estimate(Call *call, Cost *cost, bool with_unmounted);

// Reads an object that a thread refers to. Its class is NULL if nothing is there, as while a debugger holds a
// collection.
Oop object_peek(Vm *vm, Address address);

// The name of the class for which such an object stands, if it is a java.lang.Class; else NULL.
const char *mirrored_name(Vm *vm, const Oop *object);
