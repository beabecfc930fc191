// The tracer is a child process, and the only way in which it ever lets go is by dying: the kernel then resumes its
// tracees. So the ordinary end, the time limit and the death of oopscope are one and the same path.
//
// It never reaps a stop (WNOWAIT), since reaping makes the kernel forget a signal that the thread was about to take.
//
// It shares our memory (CLONE_VM), so starting it copies no page tables and its death frees none. It also shares the
// starting thread's errno, so that thread waits, with signals blocked, while the tracer makes system calls.
#include "target/stopper.h"

#include "target/procfs.h"
#include "target/refusal.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

// The sanitizers do not know the tracer's stack.
#define IN_TRACER __attribute__((no_sanitize("address", "thread")))

enum {
    TRACER_STACK_BYTES = 128 * 1024,
    SPARE_THREADS = 1024, // room for threads that start while we seize the others
    MAX_PASSES = 100,
    PID_LIMIT = 1 << 22, // the kernel's
};

struct Stopper {
    pid_t pid, parent, tracer;
    unsigned limit_ms;
    int task_folder;
    int ready[2]; // a pipe: the tracer writes one byte once all threads stand, or dies
    NativeThread *threads;
    size_t count, capacity;
    uint8_t *seized; // a bit for each thread id
    int64_t *since;
    int failure; // an errno, set by the tracer before it gives up
    void *stack;
};

// Seizing stops nothing. Returns how many threads could not be seized, or -1. Whoever has the first thread has the
// process, so two oopscopes never hold a part each.
IN_TRACER static int seize_new_threads(Stopper *stopper) {
    char buffer[16 * 1024] __attribute__((aligned(8)));
    int refused = 0;
    lseek(stopper->task_folder, 0, SEEK_SET);
    for (long size; (size = syscall(SYS_getdents64, stopper->task_folder, buffer, sizeof buffer)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(buffer + at))->d_reclen) {
            pid_t id = 0;
            for (const char *digit = ((struct dirent64 *)(buffer + at))->d_name; *digit >= '0'; digit++)
                id = id * 10 + (*digit - '0');
            if (id <= 0 || id >= PID_LIMIT || stopper->seized[id / 8] >> (id % 8) & 1)
                continue;
            if (stopper->count == stopper->capacity)
                return -1;
            if (syscall(SYS_ptrace, PTRACE_SEIZE, id, 0, 0) == 0) {
                stopper->seized[id / 8] |= 1 << (id % 8);
                stopper->threads[stopper->count++] = (NativeThread){.id = id};
            } else if (errno != ESRCH) {
                refused++;
                if (stopper->count == 0)
                    return refused;
            }
        }
    }
    return refused;
}

IN_TRACER static bool register_set_read(pid_t id, long type, void *into, size_t size) {
    return syscall(SYS_ptrace, PTRACE_GETREGSET, id, type, &(struct iovec){into, size}) == 0;
}

// A thread in a system call is not in compiled code, so its vector registers are not worth a second call.
IN_TRACER static bool registers_read(pid_t id, Registers *registers) {
    const Arch *arch = host_arch;
    uint8_t vector_set[MAX_VECTOR_SET_BYTES];
    if (!register_set_read(id, NT_PRSTATUS, registers->general, (size_t)arch->general_count * WORD_BYTES))
        return false;
    registers_derive(arch, registers);
    bool in_system_call = arch->system_call >= 0 && (int64_t)registers->general[arch->system_call] >= 0;
    if (!in_system_call && register_set_read(id, NT_FPREGSET, vector_set, arch->vector_set_bytes))
        registers_load_vectors(arch, registers, vector_set);
    return true;
}

IN_TRACER static void halt_threads(Stopper *stopper, size_t first) {
    for (size_t i = first; i < stopper->count; i++)
        syscall(SYS_ptrace, PTRACE_INTERRUPT, stopper->threads[i].id, 0, 0);
    for (size_t i = first; i < stopper->count; i++) {
        NativeThread *thread = &stopper->threads[i];
        siginfo_t event;
        syscall(SYS_waitid, P_PID, thread->id, &event, WSTOPPED | WEXITED | WNOWAIT | __WALL, NULL);
        thread->available = registers_read(thread->id, &thread->registers);
    }
}

// SIGKILL, because it also ends a tracer that is itself stopped.
IN_TRACER static bool arm_limit(const Stopper *stopper) {
    struct sigevent kill_us = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec limit = {.it_value = {stopper->limit_ms / 1000, stopper->limit_ms % 1000 * 1000000L + 1}};
    int timer = 0;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &kill_us, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, &limit, NULL) == 0;
}

// The kernel wakes all threads of a process that is killed in one step, so any thread that had stopped tells. Its
// memory can be read for a while longer, but some threads may have shown no registers.
IN_TRACER static bool is_dying(const Stopper *stopper) {
    Registers registers;
    for (size_t i = 0; i < stopper->count; i++)
        if (stopper->threads[i].available)
            return !registers_read(stopper->threads[i].id, &registers);
    return true;
}

// Returns 0 once a listing shows no thread that is not halted, else an errno.
IN_TRACER static int halt_process(Stopper *stopper) {
    if (!arm_limit(stopper))
        return errno;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        size_t halted = stopper->count;
        int refused = seize_new_threads(stopper);
        if (refused < 0)
            return EAGAIN;
        if (stopper->count == 0)
            return refused ? EPERM : ESRCH;
        if (stopper->count == halted && refused == 0)
            return is_dying(stopper) ? ESRCH : 0;
        if (halted == 0) {
            struct timespec now;
            syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
            *stopper->since = now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
        }
        halt_threads(stopper, halted);
        // A thread is also refused while it exits, and is gone a moment later.
        if (refused > 0)
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return EPERM;
}

IN_TRACER static int tracer_main(void *argument) {
    Stopper *stopper = argument;
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    syscall(SYS_prctl, PR_SET_NAME, TRACER_NAME, 0, 0, 0);
    if (syscall(SYS_getppid) != stopper->parent)
        return 1;
    stopper->failure = halt_process(stopper);
    if (stopper->failure != 0)
        return 1;
    syscall(SYS_write, stopper->ready[1], "", 1);
    for (;;)
        syscall(SYS_pause); // every signal is blocked, so this never returns to touch errno
}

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
    else if (stopper->failure != 0)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "cannot stop process %d: %s", stopper->pid,
                    g_strerror(stopper->failure));
    else
        g_set_error(error, OOPSCOPE_ERROR, ERROR_PAUSE_LIMIT,
                    "the threads of process %d did not stop within %u ms; it runs on (see --max-pause)", stopper->pid,
                    stopper->limit_ms);
}

// `taken` is set if not even the first thread could be seized.
static Stopper *stopper_try(pid_t pid, unsigned limit_ms, GArray *threads, int64_t *since, bool *taken,
                            GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autofree char *thread_count = procfs_status(pid, "Threads");
    g_array_set_size(threads, (thread_count ? strtoul(thread_count, NULL, 10) : 0) + SPARE_THREADS);
    Stopper *stopper = g_new(Stopper, 1);
    *stopper = (Stopper){
        .pid = pid,
        .parent = getpid(),
        .limit_ms = limit_ms,
        .task_folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .threads = (NativeThread *)threads->data,
        .capacity = threads->len,
        .seized = g_malloc0(PID_LIMIT / 8),
        .since = since,
        .stack = g_malloc(TRACER_STACK_BYTES),
    };
    bool halted = tracer_run(stopper);
    g_array_set_size(threads, halted ? stopper->count : 0);
    if (halted)
        return stopper;
    Stopper outcome = *stopper;
    stopper_finish(stopper);
    *taken = outcome.failure == EPERM && outcome.count == 0;
    failure_explain(&outcome, error);
    return NULL;
}

// A tracer may have let go by the time that we ask who it is, so only many refusals without one are for want of rights.
Stopper *stopper_start(pid_t pid, unsigned limit_ms, GArray *threads, int64_t *since, Progress *progress,
                       GError **error) {
    enum { NAP_US = 2000, UNEXPLAINED_REFUSALS = 20, PATIENCE_S = 60, PATIENCE_WITH_UNSEEN_S = 3 };
    int64_t began = g_get_monotonic_time();
    for (unsigned unexplained = 0;; g_usleep(NAP_US)) {
        g_autoptr(GError) failure = NULL;
        bool taken = false;
        Stopper *stopper = stopper_try(pid, limit_ms, threads, since, &taken, &failure);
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
        if (progress && !progress_check(progress, error))
            return NULL;
    }
}

bool stopper_finish(Stopper *stopper) {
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
    return held;
}
