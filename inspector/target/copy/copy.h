// A copy of a live process, as a target that never changes. It is made in four steps, in the order given here.
#pragma once

#include "target/copy/plan.h"

// Secures what cannot change. The process must outlive the copy as a Target, though it may exit. `scratch` is as for
// bulk_resize.
Target *copy_begin(Target *process, const CopyPlan *plan, const char *scratch, GError **error);

// In the rest, `target` is the copy.

// Has this many bytes of changing memory faulted in, so that the pause need not pay for it.
bool copy_reserve(Target *target, uint64_t bytes, GError **error);

// Copies the changing memory and the registers of the process, which is stopped, on all processors. It may be
// repeated.
bool copy_take(Target *target, const CopyPlan *plan, GError **error);

// Only the registers, where the changing memory is kept by other means.
void copy_take_threads(Target *target);

// Makes it readable where it is not yet, with the plan of the last copy_take. Call it before the process's mappings are
// loaded again.
void copy_finish(Target *target, const CopyPlan *plan, const MemoryUse *use);

// In place of copy_take and copy_finish: the copy shows what it would hold, and reads its changing memory from the
// process. It may be repeated.
void copy_outline(Target *target, const CopyPlan *plan, const MemoryUse *use, const GArray *unreadable);
