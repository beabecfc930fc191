// A copy of a live process, as a target that never changes. It is made in four steps, in the order given here.
#pragma once

#include "target/copy/plan.h"

// Secures what cannot change. The process must outlive the copy as a Target, though it may exit. `scratch` is as for
// bulk_resize.
Target *copy_begin(Target *process, const CopyPlan *plan, const char *scratch, GError **error);

// In the rest, `target` is the copy.

// Has room for this many bytes of changing memory faulted in, so that the pause need not pay for it.
bool copy_reserve(Target *target, uint64_t bytes, GError **error);

// Copies the changing memory and the registers of the process, which is stopped, on all processors. It may be
// repeated.
bool copy_take(Target *target, const CopyPlan *plan, GError **error);

// Makes it readable, with the plan of the last copy_take. Call it before the process's mappings are loaded again.
void copy_finish(Target *target, const CopyPlan *plan, const MemoryUse *use);

// How long copy_take takes, with room to spare.
double copy_estimate_ms(const Target *process, const CopyPlan *plan, bool spilled);
