// Which collection a HotSpot VM is in, from its performance counters and from what the kernel shows of its threads.
#pragma once

#include "model/perf.h"

// Addresses in the target, each 0 if the VM has no such counter.
typedef struct {
    Address entry_ticks[GC_COUNTER_COUNT], exit_ticks[GC_COUNTER_COUNT];
    Address total_ticks[GC_COUNTER_COUNT], invocations[GC_COUNTER_COUNT];
    Address cause, now_ticks;
    double ticks_per_ms;
    int64_t start_ms; // when the ticks were 0, by the wall clock
} PauseCounters;

// `perf` may be NULL.
PauseCounters pause_counters_find(const PerfData *perf);

// For Backend.describe_pause. `gc_active` is the address of CollectedHeap::_is_stw_gc_active.
void pause_describe(Vm *vm, const PauseCounters *counters, Address gc_active, GcPause *pause);
