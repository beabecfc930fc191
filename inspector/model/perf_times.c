#include "model/perf.h"

double perf_ticks_to_ms(const PerfData *perf, int64_t ticks) {
    int64_t frequency = perf_number(perf, "sun.os.hrt.frequency");
    return ticks < 0 || frequency <= 0 ? -1 : 1000.0 * (double)ticks / (double)frequency;
}

// Shenandoah's counters time whole concurrent cycles, and so say nothing of pauses.
static bool counts_pauses(const PerfData *perf) {
    const PerfCounter *name = perf_find(perf, "sun.gc.collector.0.name");
    return !name || !name->text || !g_str_has_prefix(name->text, "Shenandoah");
}

GcTimes perf_gc_times(const PerfData *perf) {
    GcTimes times = {{-1, -1, -1}, {-1, -1, -1}, -1, -1};
    int64_t latest_exit = 0;
    for (int i = 0; perf && i < GC_COUNTER_COUNT; i++) {
        times.count[i] = perf_number(perf, "sun.gc.collector.%d.invocations", i);
        times.ms[i] = perf_ticks_to_ms(perf, perf_number(perf, "sun.gc.collector.%d.time", i));
        if (times.ms[i] >= 0)
            times.total_ms = MAX(times.total_ms, 0) + times.ms[i];
        int64_t entry = perf_number(perf, "sun.gc.collector.%d.lastEntryTime", i);
        int64_t exit = perf_number(perf, "sun.gc.collector.%d.lastExitTime", i);
        if (exit > latest_exit && entry >= 0 && exit >= entry && counts_pauses(perf)) {
            latest_exit = exit;
            times.last_pause_ms = perf_ticks_to_ms(perf, exit - entry);
        }
    }
    return times;
}
