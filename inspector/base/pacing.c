// Each paced thread has a timer on its own CPU clock, whose signal handler sleeps. That covers every loop, also those
// of libraries, and never wakes a thread that is blocked.
#include "base/pacing.h"

#include "base/cgroup_cpu.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { TICK_NS = 1000 * 1000, PACING_SIGNAL = SIGVTALRM };

static struct {
    _Atomic double quota_cpus; // 0 while nothing is paced
    _Atomic clockid_t target_clock;
    atomic_int_fast64_t period_us;
    atomic_bool suspended;
    atomic_int_fast64_t charged_us; // our CPU time when it was last charged
    atomic_int_fast64_t due_us;     // when that much will have been earned
    // The target's use of the processors, as of the last sample.
    atomic_int_fast64_t sampled_at_us, target_us;
    _Atomic double target_cpus;
} pace;

static _Thread_local timer_t timer;
static _Thread_local bool has_timer;

static int64_t clock_us(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

// We take what the target leaves of nine tenths of the quota. At most half, since its load may rise, and at least a
// quarter, since a JVM that does nothing but collect leaves nothing.
static double share_cpus(int64_t now_us) {
    int64_t then_us = pace.sampled_at_us;
    if (now_us - then_us >= pace.period_us && atomic_compare_exchange_strong(&pace.sampled_at_us, &then_us, now_us)) {
        int64_t used_us = clock_us(pace.target_clock);
        pace.target_cpus = (double)(used_us - atomic_exchange(&pace.target_us, used_us)) / (double)(now_us - then_us);
    }
    double quota = pace.quota_cpus;
    return CLAMP(0.9 * quota - pace.target_cpus, quota / 4, quota / 2);
}

// A token bucket for the whole process. Time spent idle earns no more than half a period's share.
static void charge_and_sleep(int signal G_GNUC_UNUSED) {
    if (pace.suspended || pace.quota_cpus == 0)
        return;
    int saved_errno = errno;
    int64_t now_us = clock_us(CLOCK_MONOTONIC);
    int64_t used_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    int64_t cost_us = (int64_t)((double)(used_us - atomic_exchange(&pace.charged_us, used_us)) / share_cpus(now_us));
    int64_t before_us = pace.due_us;
    int64_t due_us;
    do
        due_us = MAX(before_us, now_us - pace.period_us / 2) + cost_us;
    while (!atomic_compare_exchange_weak(&pace.due_us, &before_us, due_us));
    struct timespec due = {due_us / G_USEC_PER_SEC, due_us % G_USEC_PER_SEC * 1000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    errno = saved_errno;
}

void pacing_begin(pid_t target) {
    CpuQuota quota = cpu_quota_shared_with(target);
    clockid_t clock;
    pace.quota_cpus = 0;
    if (quota.cpus == 0 || clock_getcpuclockid(target, &clock) != 0)
        return;
    pace.target_clock = clock;
    pace.period_us = quota.period_us;
    pace.target_us = clock_us(clock);
    pace.sampled_at_us = clock_us(CLOCK_MONOTONIC);
    pace.target_cpus = quota.cpus; // until it has been measured
    pace.charged_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    pace.quota_cpus = quota.cpus;
    sigaction(PACING_SIGNAL, &(struct sigaction){.sa_handler = charge_and_sleep, .sa_flags = SA_RESTART}, NULL);
    pacing_join();
}

void pacing_join(void) {
    if (pace.quota_cpus == 0 || has_timer)
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, PACING_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = PACING_SIGNAL};
    event._sigev_un._tid = gettid(); // sigev_notify_thread_id, which glibc names only since 2.41
    has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    if (has_timer)
        timer_settime(timer, 0, &(struct itimerspec){{0, TICK_NS}, {0, TICK_NS}}, NULL);
}

void pacing_leave(void) {
    if (has_timer)
        timer_delete(timer);
    has_timer = false;
}

void pacing_suspend(bool suspended) {
    if (pace.suspended && !suspended)
        pace.charged_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    pace.suspended = suspended;
}

// With a whole processor or more, the one thread of a short stop is not throttled by what it did before.
void pacing_await_quota(void) {
    static atomic_int_fast64_t used_at_last_wait_us;
    CpuQuota own = cpu_quota_own();
    int64_t used_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    if (own.cpus == 0 || own.cpus >= 1 ||
        (double)(used_us - used_at_last_wait_us) < own.cpus * (double)own.period_us / 2)
        return;
    g_usleep(own.period_us);
    used_at_last_wait_us = used_us;
}
