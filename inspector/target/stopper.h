// Holds every thread of a process still, in a way that cannot outlive its limit or oopscope.
#pragma once

#include "target/target.h"

typedef struct Stopper Stopper;

// Returns once all threads have stopped, with a NativeThread for each in `threads`. `since` is set as the first is
// halted. The calling thread must stay alive until stopper_finish. While another oopscope holds the process it waits,
// unless `progress`, which may be NULL, is cancelled.
Stopper *stopper_start(pid_t pid, unsigned limit_ms, GArray *threads, int64_t *since, Progress *progress,
                       GError **error);

// Resumes the process and frees the stopper. False if the limit had already resumed it.
bool stopper_finish(Stopper *stopper);
