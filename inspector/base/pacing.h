// Keeps oopscope from using up a CPU quota that it shares with its target. The kernel throttles the whole group when
// that happens, which would pause the target as surely as a stop.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// From now on the calling thread and the workers of parallel_run sleep often enough to leave the process its share.
// It does nothing unless the two share a quota.
void pacing_begin(pid_t target);

// For a worker thread, at its start and its end.
void pacing_join(void);
void pacing_leave(void);

// A target that is stopped needs no share, and its pause should be short.
void pacing_suspend(bool suspended);

// Waits for the next period of our own quota if much of this one may be spent, so that a short stop is not throttled.
void pacing_await_quota(void);
