// A thread takes room in eden first, and claims or initialises it afterwards. Until then the room holds whatever lay
// there before the last collection: no objects, or dead ones that refer to where their neighbours once were. A target
// that stands still may have been caught just then, whatever its threads' states: a collection takes room for the
// thread that waits for it.
#pragma once

#include "heap/verify/verify.h"

// True if the address may lie in such room, or behind it, where a walk has gone astray.
bool unborn_may_hide(const Vm *vm, const HeapLayout *layout, Address address);

// For a target that never changes. Drops the faults that may lie in such room, unless the roots prove otherwise.
bool unborn_faults_excuse(Vm *vm, Verdict *verdict, GError **error);
