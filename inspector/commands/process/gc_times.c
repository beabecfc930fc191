#include "commands/process/gc_times.h"

Cell cell_ms(Document *result, double ms) {
    return ms < 0 ? NO_CELL : cell_decimal(result, ms, 3);
}

GcTimes gc_times_show(Document *result, const PerfData *perf) {
    GcTimes times = perf_gc_times(perf);
    document_fact(result, "last_pause_ms", cell_ms(result, times.last_pause_ms));
    document_fact(result, "young_gc_ms", cell_ms(result, times.ms[GC_COUNTER_YOUNG]));
    document_fact(result, "full_gc_ms", cell_ms(result, times.ms[GC_COUNTER_FULL]));
    document_fact(result, "cycle_gc_ms", cell_ms(result, times.ms[GC_COUNTER_CYCLE]));
    document_fact(result, "gc_ms", cell_ms(result, times.total_ms));
    return times;
}
