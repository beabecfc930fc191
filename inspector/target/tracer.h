// The child process that holds a target's threads, for the files that implement stopper.h.
//
// The only way in which it ever lets go is by dying: the kernel then resumes its tracees. So the ordinary end, the time
// limit and the death of oopscope are one and the same path.
//
// It never reaps a stop (WNOWAIT), since reaping makes the kernel forget a signal that the thread was about to take.
//
// It shares our memory (CLONE_VM), so starting it copies no page tables and its death frees none. It also shares the
// starting thread's errno, so that thread waits, with signals blocked, while the tracer makes system calls.
#pragma once

#include "target/stopper.h"

// The sanitizers do not know the tracer's stack, so it uses no part of the C library that they intercept.
#define IN_TRACER __attribute__((no_sanitize("address", "thread")))

enum { PID_LIMIT = 1 << 22 }; // the kernel's

struct Stopper {
    pid_t pid, parent, tracer;
    Stop stop;
    int task_folder;
    int ready[2]; // a pipe: the tracer writes one byte once all threads stand, or dies
    int timer;
    NativeThread *threads;
    size_t count, capacity;
    size_t blocked_count;
    uint8_t *seized; // a bit for each thread id
    int64_t *since;
    int failure; // an errno, set by the tracer before it gives up
    void *stack;
};

// Its argument is the Stopper.
int tracer_main(void *argument);

// The rest is for the tracer itself.

int64_t tracer_now_us(void);
// From now on the tracer has Stop.limit_ms to live.
bool tracer_arm_limit(const Stopper *stopper);
// Seizing stops nothing. False with errno set.
bool tracer_seize(Stopper *stopper, pid_t id, long options);
// Seizes and halts every thread but the first `halted`, which stand already. Returns 0 or an errno.
int tracer_halt_process(Stopper *stopper, size_t halted);
// Halts the seized threads from `first` up to `end`.
void tracer_halt(Stopper *stopper, size_t first, size_t end);
// The status with which the thread has stopped or exited, or -1 if it has not.
int tracer_status(pid_t id);
// Sleeps until some thread stops, or for at most this long.
void tracer_await_event(int64_t limit_us);
// The letter of the thread's state in /proc, or 'X' once it is exiting.
char tracer_thread_state(const Stopper *stopper, pid_t id);

// Halts the process as StopGate describes. Returns 0 or an errno, which is ETIMEDOUT if the gate stayed busy.
int tracer_halt_at_gate(Stopper *stopper);
