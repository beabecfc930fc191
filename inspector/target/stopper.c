#include "target/procfs.h"
#include "target/refusal.h"
#include "target/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRACER_STACK_BYTES = 128 * 1024,
    SPARE_THREADS = 1024, // for threads that start while we seize the others
};

static bool tracer_run(Stopper *stopper) {
    if (pipe2(stopper->ready, O_CLOEXEC) != 0) {
        stopper->failure = errno;
        return false;
    }
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    // With no exit signal, so that a SIGCHLD handler or a wait for any child leaves it to us.
    stopper->tracer = clone(tracer_main, (char *)stopper->stack + TRACER_STACK_BYTES, CLONE_VM, stopper);
    if (stopper->tracer < 0)
        stopper->failure = errno;
    close(stopper->ready[1]);
    char byte;
    bool halted = read(stopper->ready[0], &byte, 1) == 1;
    close(stopper->ready[0]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return halted;
}

static void failure_explain(const Stopper *stopper, GError **error) {
    if (stopper->failure == EPERM)
        refusal_explain(stopper->pid, error);
    else if (stopper->failure == ESRCH)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_GONE, "process %d has exited", stopper->pid);
    else if (stopper->failure == ETIMEDOUT || (stopper->failure == 0 && stopper->stop.gate.thread && !*stopper->since))
        g_set_error(error, OOPSCOPE_ERROR, ERROR_TORN, "process %d is still collecting garbage", stopper->pid);
    else if (stopper->failure != 0)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "cannot stop process %d: %s", stopper->pid,
                    g_strerror(stopper->failure));
    else
        g_set_error(error, OOPSCOPE_ERROR, ERROR_PAUSE_LIMIT,
                    "the threads of process %d did not stop within %u ms, so it runs on", stopper->pid,
                    stopper->stop.limit_ms);
}

// A thread that has woken is still interrupted, so it soon stops or sleeps again, and runs none of its own code first.
static BlockedThread blocked_thread_await(const Stopper *stopper, pid_t id) {
    enum { NAP_US = 100 };
    int64_t deadline_us = *stopper->since + stopper->stop.limit_ms * 1000LL;
    for (;; g_usleep(NAP_US)) {
        BlockedThread thread = procfs_blocked_thread(stopper->pid, id);
        if (!thread.is_awake || thread.seen_us > deadline_us)
            return thread;
    }
}

// ptrace shows nothing of a thread that has not stopped, but /proc has the pc and sp with which it entered the kernel.
static void blocked_threads_read(Stopper *stopper, GArray *blocked) {
    g_array_set_size(blocked, 0);
    for (NativeThread *thread = stopper->threads; thread < stopper->threads + stopper->count; thread++) {
        if (!thread->blocked)
            continue;
        BlockedThread details = blocked_thread_await(stopper, thread->id);
        thread->registers = registers_of_frame(host_arch, details.pc, details.sp, 0);
        thread->available = details.sp != 0;
        g_array_append_val(blocked, details);
    }
    stopper->blocked_count = blocked->len;
}

// `taken` is set if not even the first thread could be seized.
static Stopper *stopper_try(Target *target, const Stop *stop, bool *taken, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task", target->pid);
    GArray *threads = g_array_set_size(target->threads, procfs_thread_count(target->pid) + SPARE_THREADS);
    Stopper *stopper = g_new(Stopper, 1);
    *stopper = (Stopper){
        .pid = target->pid,
        .parent = getpid(),
        .stop = *stop,
        .task_folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .threads = (NativeThread *)threads->data,
        .capacity = threads->len,
        .seized = g_malloc0(PID_LIMIT / 8),
        .since = &target->stopped_since,
        .stack = g_malloc(TRACER_STACK_BYTES),
    };
    bool halted = tracer_run(stopper);
    g_array_set_size(threads, halted ? stopper->count : 0);
    if (halted) {
        blocked_threads_read(stopper, target->blocked);
        return stopper;
    }
    Stopper outcome = *stopper;
    stopper_finish(stopper);
    *taken = outcome.failure == EPERM && outcome.count == 0;
    failure_explain(&outcome, error);
    return NULL;
}

// A tracer may have let go by the time that we ask who it is, so only many refusals without one are for want of rights.
Stopper *stopper_start(Target *target, const Stop *stop, GError **error) {
    enum { NAP_US = 2000, UNEXPLAINED_REFUSALS = 20, PATIENCE_S = 60, PATIENCE_WITH_UNSEEN_S = 3 };
    pid_t pid = target->pid;
    int64_t began = g_get_monotonic_time();
    for (unsigned unexplained = 0;; g_usleep(NAP_US)) {
        g_autoptr(GError) failure = NULL;
        bool taken = false;
        Stopper *stopper = stopper_try(target, stop, &taken, &failure);
        if (stopper)
            return stopper;
        Tracer tracer = taken ? procfs_tracer(pid) : TRACER_OTHER;
        int64_t waited_s = (g_get_monotonic_time() - began) / G_USEC_PER_SEC;
        unexplained = tracer == TRACER_NONE ? unexplained + 1 : 0;
        if (tracer == TRACER_OTHER || unexplained == UNEXPLAINED_REFUSALS) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (waited_s >= (tracer == TRACER_UNSEEN ? PATIENCE_WITH_UNSEEN_S : PATIENCE_S))
            return fail_null(error, ERROR_FAILED, "%s has held process %d for %" PRId64 " s",
                             tracer == TRACER_UNSEEN ? "a tracer in another pid namespace" : "another oopscope", pid,
                             waited_s);
        if (target->progress && !progress_check(target->progress, error))
            return NULL;
    }
}

bool stopper_finish(Stopper *stopper) {
    // A blocked thread may have finished its system call. Only if that was clone has anything run: the new thread.
    bool has_grown = stopper->blocked_count > 0 && procfs_thread_count(stopper->pid) > stopper->count;
    bool held = false;
    if (stopper->tracer > 0) {
        // The limit began before `since`, so a tracer that is alive now has held the process all along.
        held = waitpid(stopper->tracer, NULL, WNOHANG | __WCLONE) == 0;
        if (held) {
            kill(stopper->tracer, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(stopper->tracer, NULL, __WCLONE));
        }
    }
    if (stopper->task_folder >= 0)
        close(stopper->task_folder);
    g_free(stopper->seized);
    g_free(stopper->stack);
    g_free(stopper);
    return held && !has_grown;
}
