// Objects counted by class, space and age.
#pragma once

#include "heap/census.h"

typedef struct {
    const Klass *klass;
    Space space;
    int age; // -1 where the header could not be found
    Tally tally;
} AgeGroup;

// Walks the heap (see heap_walk). Returns the AgeGroups that are not empty, in no order. `klasses` may be NULL for all.
GArray *ages_count(Vm *vm, const GPtrArray *klasses, SpaceSet spaces, Census *census, GError **error);
