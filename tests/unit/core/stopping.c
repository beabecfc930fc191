// The target is a child whose threads count, and whose handler counts signals, in memory that it shares with the test.
#include "suite.h"
#include "target/process.h"
#include "target/procfs.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 3, LONG_MS = 30000 };

static struct {
    atomic_ulong ticks, signals, workers;
    atomic_bool holding, has_returned;
    atomic_int vforked;
} * shared;

static void signal_count(int number G_GNUC_UNUSED) {
    shared->signals++;
}

static void *short_life(void *unused G_GNUC_UNUSED) {
    shared->ticks++;
    return NULL;
}

// Threads keep starting and ending.
static void *work(void *unused G_GNUC_UNUSED) {
    shared->workers++;
    for (pthread_t thread;; usleep(100))
        if (pthread_create(&thread, NULL, short_life, NULL) == 0)
            pthread_join(thread, NULL);
    return NULL;
}

static pid_t child_start(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = signal_count}, NULL);
        for (int i = 1; i < WORKERS; i++)
            pthread_create(&(pthread_t){0}, NULL, work, NULL);
        work(NULL);
    }
    while (shared->workers < WORKERS)
        usleep(100);
    return child;
}

static void child_end(pid_t child) {
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

// A child that stays stopped ends the test at its time limit.
static void await_progress(void) {
    for (unsigned long before = shared->ticks; shared->ticks == before;)
        usleep(100);
}

START_TEST(nothing_runs_during_a_stop_and_no_signal_is_lost) {
    pid_t child = child_start();
    g_autoptr(Target) target = process_open(child, NULL);
    unsigned long sent = 0;
    for (int round = 0; round < 200; round++) {
        for (int i = 0; i < 5; i++)
            sent += sigqueue(child, SIGRTMIN, (union sigval){0}) == 0;
        g_autoptr(GError) error = NULL;
        ck_assert_msg(target_stop(target, &(Stop){.limit_ms = LONG_MS}, &error), "%s", error ? error->message : "");
        ck_assert_uint_ge(target->threads->len, WORKERS);
        unsigned long before = shared->ticks;
        usleep(300);
        ck_assert_uint_eq(shared->ticks, before);
        ck_assert(target_resume(target));
    }
    while (shared->signals < sent)
        usleep(100);
    ck_assert(shared->signals == sent && target->paused_us >= 200L * 300);
    child_end(child);
}
END_TEST

START_TEST(the_limit_resumes_the_target) {
    pid_t child = child_start();
    g_autoptr(Target) target = process_open(child, NULL);
    while (!target_stop(target, &(Stop){.limit_ms = 100}, NULL)) // a busy machine may miss so short a limit
        continue;
    await_progress();
    ck_assert(!target_resume(target));
    child_end(child);
}
END_TEST

START_TEST(the_death_of_the_inspector_resumes_the_target) {
    pid_t child = child_start();
    pid_t inspector = fork();
    if (inspector == 0) {
        shared->holding = target_stop(process_open(child, NULL), &(Stop){.limit_ms = 10 * LONG_MS}, NULL);
        pause();
    }
    while (!shared->holding)
        usleep(100);
    g_autoptr(Target) target = process_open(child, NULL);
    g_autoptr(GError) error = NULL;
    target->progress = &(Progress){.cancelled = true}; // or it would wait for its turn
    ck_assert(!target_stop(target, &(Stop){.limit_ms = LONG_MS}, &error) && error_is(error, ERROR_CANCELLED));
    child_end(inspector);
    await_progress();
    child_end(child);
}
END_TEST

START_TEST(a_target_that_a_signal_stopped_stays_so) {
    pid_t child = child_start();
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
    unsigned long before = shared->ticks;
    g_autoptr(Target) target = process_open(child, NULL);
    ck_assert(target_stop(target, &(Stop){.limit_ms = LONG_MS}, NULL) && target_resume(target));
    while (!procfs_is_stopped(child))
        usleep(100);
    ck_assert_uint_eq(shared->ticks, before);
    kill(child, SIGCONT);
    await_progress();
    child_end(child);
    ck_assert(!target_check_alive(target, NULL) && !target_stop(target, &(Stop){.limit_ms = LONG_MS}, NULL));
}
END_TEST

START_TEST(a_suspended_target_is_not_held_and_its_continuing_is_noticed) {
    pid_t child = child_start();
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
    g_autoptr(Target) target = process_open(child, NULL);
    const Stop stop = {.suspended = target_is_suspended(target)};
    ck_assert(stop.suspended && target_stop(target, &stop, NULL));
    ck_assert_uint_ge(target->threads->len, WORKERS);
    ck_assert(target_resume(target) && target_stop(target, &stop, NULL));
    kill(child, SIGCONT);
    await_progress();
    ck_assert(!target_resume(target) && !target_is_suspended(target));
    ck_assert_int_eq(target->paused_us, 0);
    child_end(child);
}
END_TEST

// The parent of a vfork is in state D until its child ends.
START_TEST(a_thread_in_state_d_is_not_waited_for_and_cannot_return_during_the_stop) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        if (syscall(SYS_clone, CLONE_VFORK, 0, 0, 0, 0) == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            shared->vforked = getpid();
        } else {
            shared->has_returned = true;
        }
        for (;;)
            pause();
    }
    while (!shared->vforked || procfs_thread_status(child, child).state != 'D')
        usleep(100);
    g_autoptr(Target) target = process_open(child, NULL);
    ck_assert(target_stop(target, &(Stop){.limit_ms = 10 * LONG_MS}, NULL));
    ck_assert_uint_eq(target->blocked->len, 1);
    ck_assert_int_eq(g_array_index(target->blocked, BlockedThread, 0).system_call, SYS_clone);
    ck_assert(g_array_index(target->threads, NativeThread, 0).registers.sp != 0);
    kill(shared->vforked, SIGKILL);
    while (procfs_thread_status(child, child).state != 't')
        usleep(100);
    ck_assert(!shared->has_returned && target_resume(target));
    while (!shared->has_returned)
        usleep(100);
    child_end(child);
}
END_TEST

Suite *suite_make(void) {
    return suite_of("stopping",
                    (const TTest *[]){nothing_runs_during_a_stop_and_no_signal_is_lost, the_limit_resumes_the_target,
                                      the_death_of_the_inspector_resumes_the_target,
                                      a_target_that_a_signal_stopped_stays_so,
                                      a_suspended_target_is_not_held_and_its_continuing_is_noticed,
                                      a_thread_in_state_d_is_not_waited_for_and_cannot_return_during_the_stop, NULL});
}
