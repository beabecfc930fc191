// What the VM's counters say of its collections, as facts.
#pragma once

#include "commands/document/document.h"
#include "model/perf.h"

// Milliseconds to the microsecond; null for a negative number.
Cell cell_ms(Document *result, double ms);

// Adds the facts last_pause_ms, young_gc_ms, full_gc_ms, cycle_gc_ms and gc_ms, and returns them. `perf` may be NULL.
GcTimes gc_times_show(Document *result, const PerfData *perf);
