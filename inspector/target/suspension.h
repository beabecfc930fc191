// A process that a signal has stopped, or whose cgroup is frozen. It is read without being held, so whoever continues
// it never waits for oopscope; its CPU clock tells afterwards whether that has happened.
#pragma once

#include "target/target.h"

#include <time.h>

typedef struct {
    clockid_t clock;
    struct timespec used; // by all its threads
} Suspension;

bool suspension_exists(pid_t pid);

// Fills the target's `threads` and `blocked`. Fails with ERROR_TORN if the process turns out to run.
bool suspension_begin(Target *target, Suspension *suspension, GError **error);

// True if no thread has run since suspension_begin.
bool suspension_has_lasted(const Suspension *suspension);
