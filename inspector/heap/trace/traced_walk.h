// heap_walk for the objects that the roots reach.
#pragma once

#include "heap/census.h"

// As heap_walk. It fails with ERROR_NEEDS_COPY on a live process, unless WalkOptions.around can be settled in place.
bool heap_walk_traced(Vm *vm, const WalkOptions *options, Census *census, GError **error);
