// Looks up the types that a class file names among the loaded classes.
#pragma once

#include "model/klass.h"

typedef struct Hierarchy Hierarchy;

// The Hierarchy lists the loaded classes only on its first query.
Hierarchy *hierarchy_new(Vm *vm);
void hierarchy_free(Hierarchy *hierarchy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hierarchy, hierarchy_free)

enum { DEPTH_OF_INTERFACE = -1, DEPTH_UNKNOWN = MAX_CLASS_DEPTH };

// How many superclasses the class of this internal name has.
int hierarchy_depth(Hierarchy *hierarchy, const char *name);
