#include "model/gc_watch.h"

#include "base/cgroup_cpu.h"
#include "model/vm.h"
#include "target/procfs.h"

enum {
    POLL_US = 100,
    LONG_PAUSE_US = 10 * 1000, // a shorter one is only waited for
    CHECK_US = 100 * 1000,
    IDLE_CHECKS_OF_A_HANG = 10,
    PAUSE_TO_GAP = 4, // the ratio from which collections count as back to back
    SHORT_PATIENCE_US = 2 * G_USEC_PER_SEC,
    LONG_PATIENCE_US = 4 * G_USEC_PER_SEC,
    LONGEST_PLAUSIBLE_MS = 60 * 1000,
    COLLECTED_BYTES_PER_MS = 250 * 1000, // a slow full collection: one thread, and a heap of small live objects
    PAUSES_WORTH_WAITING_FOR = 3,
};

void gc_watch_begin(Vm *vm, bool impatient) {
    GcWatch *watch = &vm->instant.watch;
    watch->impatient = impatient;
    watch->began_us = g_get_monotonic_time();
    watch->pauses_seen = 0;
}

static bool is_same_pause(const GcStamp *a, const GcStamp *b) {
    return a->in_pause && b->in_pause && a->collections == b->collections && stamps_share_classes(a, b);
}

GcPause gc_pause_describe(Vm *vm) {
    const GcWatch *watch = &vm->instant.watch;
    GcPause pause = {"collection", .running_ms = -1, .gap_ms = -1};
    if (vm->backend->describe_pause)
        vm->backend->describe_pause(vm, &pause);
    if (pause.running_ms < 0 && is_same_pause(&watch->stamp, &vm->instant.stamp)) {
        pause.running_ms = (double)(g_get_monotonic_time() - watch->first_seen_us) / 1000;
        pause.ran_longer = true;
    }
    return pause;
}

static void pause_note(GcWatch *watch, const GcStamp *stamp, int64_t now_us) {
    if (!is_same_pause(&watch->stamp, stamp)) {
        int64_t last_pause_us = watch->last_seen_us - watch->first_seen_us;
        int64_t gap_us = now_us - watch->last_seen_us;
        if (last_pause_us >= LONG_PAUSE_US && gap_us * PAUSE_TO_GAP < last_pause_us)
            watch->short_gaps++;
        else if (gap_us >= LONG_PAUSE_US)
            watch->short_gaps = 0;
        watch->back_to_back |= watch->short_gaps > 1; // a healthy VM too has a young and a full collection in a row
        watch->stamp = *stamp;
        watch->first_seen_us = now_us;
        watch->checked_us = now_us + LONG_PAUSE_US - CHECK_US;
        watch->plausible_us = 0;
        watch->idle_checks = 0;
        watch->is_hung = false;
        watch->pauses_seen++;
    }
    watch->last_seen_us = now_us;
}

// The mean tells little of a full collection, since the earlier ones may date from when the heap was nearly empty. The
// process's memory bounds the used heap, which cannot be read during a collection.
static double plausible_ms(pid_t pid, const GcPause *pause) {
    double ms = 2 * pause->mean_ms;
    if (!pause->is_young || pause->mean_ms <= 0) {
        double by_size_ms = (double)procfs_memory_bytes(pid) / COLLECTED_BYTES_PER_MS;
        ms = MAX(ms, cpu_quota_stretch_ms(cpu_quota_of(pid), by_size_ms, 1));
    }
    return MIN(ms, LONGEST_PLAUSIBLE_MS);
}

// The workers of a hung collection may wake now and then to look for work, so one busy check does not undo the rest.
static bool pause_check(Vm *vm, GError **error) {
    GcWatch *watch = &vm->instant.watch;
    progress_begin(vm->progress, "waiting for a collection to end", 0);
    if (!target_check_alive(vm->target, error))
        return false;
    GcPause pause = watch->pause = gc_pause_describe(vm);
    watch->idle_checks = pause.is_idle ? MIN(watch->idle_checks + 1, IDLE_CHECKS_OF_A_HANG)
                                       : watch->idle_checks - MIN(watch->idle_checks, 2);
    watch->is_hung = watch->idle_checks == IDLE_CHECKS_OF_A_HANG || procfs_is_stopped(vm->target->pid) ||
                     target_is_suspended(vm->target);
    watch->back_to_back |= pause.gap_ms >= 0 && pause.gap_ms * PAUSE_TO_GAP < pause.running_ms;
    watch->checked_us = g_get_monotonic_time();
    int64_t seen_us = watch->checked_us - watch->first_seen_us;
    if (seen_us >= SHORT_PATIENCE_US) {
        double left_ms = plausible_ms(vm->target->pid, &pause) - MAX(pause.running_ms, (double)seen_us / 1000);
        watch->plausible_us = left_ms > 0 ? seen_us + (int64_t)(left_ms * 1000) : 0;
    }
    return true;
}

GcState gc_watch_look(Vm *vm, GcStamp *stamp, GError **error) {
    GcWatch *watch = &vm->instant.watch;
    if (!vm->backend->read_stamp(vm, stamp)) {
        if (target_check_alive(vm->target, error))
            g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "the heap of %s cannot be read", vm->target->name);
        return GC_UNKNOWN;
    }
    int64_t now_us = g_get_monotonic_time();
    watch->back_to_back &= now_us - watch->last_seen_us < G_USEC_PER_SEC;
    if (!stamp->in_pause) {
        watch->stamp.in_pause = false;
        return GC_NONE;
    }
    if (!vm->target->running)
        return GC_STUCK;
    pause_note(watch, stamp, now_us);
    if (!progress_check(vm->progress, error) || (now_us - watch->checked_us >= CHECK_US && !pause_check(vm, error)))
        return GC_UNKNOWN;
    bool gaps_elude = watch->back_to_back && watch->pauses_seen > PAUSES_WORTH_WAITING_FOR;
    int64_t waited_us = now_us - (gaps_elude ? MIN(watch->began_us, watch->first_seen_us) : watch->first_seen_us);
    int64_t patience_us = watch->impatient ? SHORT_PATIENCE_US : MAX(LONG_PATIENCE_US, watch->plausible_us);
    return watch->is_hung || waited_us > patience_us ? GC_STUCK : GC_RUNNING;
}

// A long collection is seldom followed by a short gap, unless they run back to back.
void gc_watch_nap(const Vm *vm) {
    const GcWatch *watch = &vm->instant.watch;
    int64_t share_us = watch->back_to_back ? 0 : (watch->last_seen_us - watch->first_seen_us) / 100;
    g_usleep(CLAMP(share_us, POLL_US, 20 * POLL_US));
}

GcState gc_watch_await(Vm *vm, int64_t give_up_us, GcStamp *stamp, GError **error) {
    for (;; gc_watch_nap(vm)) {
        GcState state = gc_watch_look(vm, stamp, error);
        if (state != GC_RUNNING || (vm->instant.watch.back_to_back && g_get_monotonic_time() >= give_up_us))
            return state;
    }
}
