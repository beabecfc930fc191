// Collections, as the rest of the runtime asks for them.
#pragma once

#include "oopvm.h"
#include "threads/thread.h"

// Stops the world and collects. `thread` is the caller, or NULL if that is not attached. A young collection turns into
// a full one when the old generation may not hold its survivors. System.gc() is OOPVM_GC_FULL, OOPVM_CAUSE_EXPLICIT.
void gc_collect(struct thread *thread, enum oopvm_gc_kind kind, enum oopvm_gc_cause cause);
// Runtime's totalMemory is `capacity`, freeMemory is `capacity - used`, and maxMemory is `max`.
struct oopvm_usage heap_usage(void);
// Prints the summary of the heap with which -XX:+PrintGCDetails ends a run; without that flag, nothing.
void gc_log_exit(void);
