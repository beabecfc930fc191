#include "target/suspension.h"

#include "base/cgroup_cpu.h"
#include "target/procfs.h"
#include "target/stopper.h"

// It bounds how long the registers take to fetch, and how long the threads then take to go back to sleep.
enum { PATIENCE_MS = 2000 };

bool suspension_exists(pid_t pid) {
    return procfs_thread_status(pid, pid).state == 'T' || cgroup_is_frozen(pid);
}

static bool is_any_thread_awake(pid_t pid) {
    g_autoptr(GArray) ids = procfs_thread_ids(pid);
    for (guint i = 0; i < ids->len; i++)
        if (procfs_thread_status(pid, g_array_index(ids, pid_t, i)).state == 'R')
            return true;
    return false;
}

// A thread that a tracer lets go of runs in the kernel for a moment, to rejoin the group stop or the freezer.
static bool threads_settle(pid_t pid, Suspension *suspension) {
    enum { NAP_US = 200 };
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_MS * 1000LL;
    while (clock_gettime(suspension->clock, &suspension->used) == 0 && g_get_monotonic_time() < deadline_us) {
        g_usleep(NAP_US);
        bool awake = is_any_thread_awake(pid);
        if (!awake && suspension_has_lasted(suspension))
            return suspension_exists(pid);
    }
    return false;
}

bool suspension_begin(Target *target, Suspension *suspension, GError **error) {
    Stopper *stopper = stopper_start(target, &(Stop){.limit_ms = PATIENCE_MS}, error);
    target->stopped_since = 0;
    if (!stopper)
        return false;
    if (stopper_finish(stopper) && clock_getcpuclockid(target->pid, &suspension->clock) == 0 &&
        threads_settle(target->pid, suspension))
        return true;
    g_array_set_size(target->threads, 0);
    return fail(error, ERROR_TORN, "%s keeps being stopped and continued", target->name);
}

bool suspension_has_lasted(const Suspension *suspension) {
    struct timespec used;
    return clock_gettime(suspension->clock, &used) == 0 && used.tv_sec == suspension->used.tv_sec &&
           used.tv_nsec == suspension->used.tv_nsec;
}
