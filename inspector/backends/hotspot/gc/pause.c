#include "backends/hotspot/gc/pause.h"

#include "target/procfs.h"

// The name that VMThread (runtime/vmThread.cpp) gives its native thread. Early updates of JDK 8 name no thread.
#define VM_THREAD_NAME "VM Thread"

static Address counter_address(const PerfData *perf, const char *name) {
    const PerfCounter *counter = perf_find(perf, name);
    return counter ? counter->address : 0;
}

PauseCounters pause_counters_find(const PerfData *perf) {
    if (!perf || perf_number(perf, "sun.os.hrt.frequency") <= 0)
        return (PauseCounters){0};
    PauseCounters counters = {
        .cause = counter_address(perf, "sun.gc.cause"),
        .now_ticks = counter_address(perf, "sun.os.hrt.ticks"),
        .ticks_per_ms = 1 / perf_ticks_to_ms(perf, 1),
        .start_ms = perf_number(perf, "sun.rt.createVmBeginTime"),
    };
    for (int i = 0; i < GC_COUNTER_COUNT; i++) {
        g_autofree char *entry = g_strdup_printf("sun.gc.collector.%d.lastEntryTime", i);
        g_autofree char *exit = g_strdup_printf("sun.gc.collector.%d.lastExitTime", i);
        g_autofree char *total = g_strdup_printf("sun.gc.collector.%d.time", i);
        g_autofree char *invocations = g_strdup_printf("sun.gc.collector.%d.invocations", i);
        counters.total_ticks[i] = counter_address(perf, total);
        counters.invocations[i] = counter_address(perf, invocations);
        counters.entry_ticks[i] = counter_address(perf, entry);
        counters.exit_ticks[i] = counter_address(perf, exit);
    }
    return counters;
}

static int64_t counter_read(Vm *vm, Address address) {
    int64_t value = 0;
    return address && target_read(vm->target, address, &value, sizeof value) ? value : 0;
}

static double ticks_read_ms(Vm *vm, const PauseCounters *counters, Address address) {
    int64_t ticks = counter_read(vm, address);
    return ticks ? (double)ticks / counters->ticks_per_ms : 0;
}

// PerfTraceTimedEvent (runtime/perfData.hpp) counts a collection as it begins, and adds its time as it ends.
static double earlier_mean_ms(Vm *vm, const PauseCounters *counters, int collector) {
    int64_t begun = counter_read(vm, counters->invocations[collector]);
    return begun > 1 ? ticks_read_ms(vm, counters, counters->total_ticks[collector]) / (double)(begun - 1) : 0;
}

// TraceCollectorStats (gc/shared/collectorCounters.cpp) notes when a collection is entered and when it is left. The VM
// samples its own clock only up to JDK 24, so for a live process the wall clock stands in.
static void counters_describe(Vm *vm, const PauseCounters *counters, GcPause *pause) {
    static const char *const kinds[] = {"young collection", "full collection", "pause of a concurrent cycle"};
    bool is_live = vm->target->running || vm->target->held;
    double now_ms = is_live && counters->start_ms > 0 ? (double)g_get_real_time() / 1000 - (double)counters->start_ms
                                                      : ticks_read_ms(vm, counters, counters->now_ticks);
    double latest_ms = 0;
    for (int i = 0; i < GC_COUNTER_COUNT; i++) {
        double entry_ms = ticks_read_ms(vm, counters, counters->entry_ticks[i]);
        double exit_ms = ticks_read_ms(vm, counters, counters->exit_ticks[i]);
        if (entry_ms <= exit_ms || entry_ms <= latest_ms)
            continue;
        latest_ms = entry_ms;
        pause->running_ms = now_ms - entry_ms;
        pause->mean_ms = earlier_mean_ms(vm, counters, i);
        // ZGC and Shenandoah number their counters differently.
        pause->is_young = i == GC_COUNTER_YOUNG && !vm->relocator;
        pause->kind = vm->relocator ? pause->kind : kinds[i];
        pause->gap_ms = i == GC_COUNTER_FULL && exit_ms > 0 && !vm->relocator ? entry_ms - exit_ms : -1;
    }
    if (!counters->cause || !target_read(vm->target, counters->cause, pause->cause, sizeof pause->cause - 1) ||
        g_str_equal(pause->cause, "No GC"))
        pause->cause[0] = '\0';
}

// "GC Thread#0", "ParGC Thread#0", "ZWorkerOld#0", "Shenandoah GC T", "Gang worker#0"... A thread of the program that
// is taken for one only prolongs a wait.
static bool is_gc_worker(const char *name) {
    return strstr(name, "GC") || strstr(name, "Worker") || g_str_has_prefix(name, "Gang worker");
}

static bool is_working(pid_t pid, pid_t id, char state) {
    return state == 'R' || (state == 'D' && procfs_blocked_thread(pid, id).system_call < 0);
}

static void threads_describe(pid_t pid, GcPause *pause) {
    g_autoptr(GArray) ids = procfs_thread_ids(pid);
    bool collector_works = false;
    bool any_runs = false;
    for (guint i = 0; i < ids->len && !(collector_works && pause->gate.thread); i++) {
        pid_t id = g_array_index(ids, pid_t, i);
        ThreadStatus status = procfs_thread_status(pid, id);
        if (!pause->gate.thread && id != pid && g_str_equal(status.name, VM_THREAD_NAME))
            pause->gate.thread = id;
        any_runs |= status.state == 'R';
        collector_works |= (id == pause->gate.thread || is_gc_worker(status.name)) && is_working(pid, id, status.state);
    }
    pause->is_idle = !(pause->gate.thread ? collector_works : any_runs);
}

void pause_describe(Vm *vm, const PauseCounters *counters, Address gc_active, GcPause *pause) {
    pause->thread_name = VM_THREAD_NAME;
    pause->thread_function = "VMThread::run";
    pause->gate.busy = gc_active;
    counters_describe(vm, counters, pause);
    if (vm->target->running)
        threads_describe(vm->target->pid, pause);
}
