// A thread allocates memory in eden first, and makes it a TLAB or an object afterwards. Until then the memory holds its
// contents from before the last collection: no objects, or dead ones with dangling references. A core or a snapshot may
// have caught that moment whatever its threads' states, since a collection allocates for the thread that waits for it.
#pragma once

#include "heap/verify/verify.h"

// True if the address may lie in such memory, or behind it, where a walk has gone astray.
bool may_be_uninitialised(const Vm *vm, const HeapLayout *layout, Address address);

// For a target that never changes. Drops the faults that may lie in such memory, unless the GC roots prove otherwise.
bool uninitialised_faults_excuse(Vm *vm, Verdict *verdict, GError **error);
