// Holds every thread of a process still, in a way that cannot outlive its limit or oopscope.
#pragma once

#include "target/target.h"

typedef struct Stopper Stopper;

// Returns once all threads stand, with `threads` and `blocked` of the target filled. Its `stopped_since` is set as the
// first is halted. The calling thread must stay alive until stopper_finish. While another oopscope holds the process it
// waits, unless the target's progress is cancelled.
Stopper *stopper_start(Target *target, const Stop *stop, GError **error);

// Resumes the process and frees the stopper. False if the process, or a part of it, has run meanwhile.
bool stopper_finish(Stopper *stopper);
