// Stops a process between two of its collections when they are only microseconds apart, which no polling would hit.
// The gate's thread cannot let the program run on without a system call, so the tracer follows its system calls.
//
// If the tracer dies while that thread stands in one, the kernel sends the thread its stop status as a signal. Under
// PTRACE_O_TRACESYSGOOD that status is no valid signal, so nothing is sent.
#include "target/tracer.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FIRST, // the indexes of the two threads that are seized beforehand
    GATE,
};

enum {
    AT_SYSTEM_CALL = SIGTRAP | 0x80,
    AT_INTERRUPT = SIGTRAP | PTRACE_EVENT_STOP << 8,
    FOLLOWING_US = 250 * 1000, // after which the caller gets its turn, to look for a hang or a Ctrl-C
    SETTLING_US = 10 * 1000,
    NAP_US = 50,
};

// `through` is any thread that stands.
IN_TRACER static bool is_busy(const Stopper *stopper, size_t through) {
    uint8_t word[WORD_BYTES];
    return syscall(SYS_ptrace, PTRACE_PEEKDATA, stopper->threads[through].id, stopper->stop.gate.busy, word) != 0 ||
           word[0] != 0;
}

// Returns true with the gate's thread standing and not busy. A thread that stops for a signal gets it by our death.
IN_TRACER static bool gate_follow(Stopper *stopper) {
    pid_t id = stopper->threads[GATE].id;
    int64_t deadline_us = tracer_now_us() + FOLLOWING_US;
    syscall(SYS_ptrace, PTRACE_INTERRUPT, id, 0, 0);
    while (tracer_now_us() < deadline_us && tracer_status(stopper->threads[FIRST].id) < 0 &&
           tracer_arm_limit(stopper)) {
        int status = tracer_status(id);
        if (status >= 0 && status != AT_SYSTEM_CALL && status != AT_INTERRUPT)
            return false;
        if (status >= 0 && !is_busy(stopper, GATE))
            return true;
        if (status >= 0)
            syscall(SYS_ptrace, PTRACE_SYSCALL, id, 0, 0);
        tracer_await_event(MIN(stopper->stop.limit_ms * 1000LL / 2, FOLLOWING_US / 10));
    }
    return false;
}

// Lets the threads run until each has gone to sleep, the time is up, or the gate is busy as seen through `standing`.
IN_TRACER static void threads_settle(Stopper *stopper, size_t first, size_t end, size_t standing) {
    int64_t deadline_us = tracer_now_us() + MIN(SETTLING_US, stopper->stop.limit_ms * 1000LL / 8);
    for (size_t i = first; i < end; i++) {
        int status = tracer_status(stopper->threads[i].id);
        if (i != standing && (status == AT_SYSTEM_CALL || status == AT_INTERRUPT))
            syscall(SYS_ptrace, PTRACE_CONT, stopper->threads[i].id, 0, 0);
    }
    for (size_t i = first; i < end && tracer_now_us() < deadline_us && !is_busy(stopper, standing);) {
        if (tracer_thread_state(stopper, stopper->threads[i].id) == 'R')
            tracer_await_event(NAP_US);
        else
            i++;
    }
}

// The end of a collection is a poor instant: the thread that asked for it has been given memory that is no object yet.
// So the gate's thread alone runs on until it has released the others, and then all but it, which cannot start another
// collection without it.
IN_TRACER int tracer_halt_at_gate(Stopper *stopper) {
    if (!tracer_seize(stopper, stopper->pid, 0) ||
        !tracer_seize(stopper, stopper->stop.gate.thread, PTRACE_O_TRACESYSGOOD))
        return errno;
    if (!gate_follow(stopper))
        return ETIMEDOUT;
    tracer_halt(stopper, FIRST, GATE);
    int failure = tracer_halt_process(stopper, GATE + 1);
    if (failure)
        return failure;
    threads_settle(stopper, GATE, GATE + 1, FIRST);
    tracer_halt(stopper, GATE, GATE + 1);
    if (is_busy(stopper, GATE))
        return ETIMEDOUT;
    threads_settle(stopper, FIRST, stopper->count, GATE);
    return tracer_halt_process(stopper, 0);
}
