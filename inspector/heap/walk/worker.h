// One thread's part of a heap walk: the loop on which the speed of every walk rests.
#pragma once

#include "heap/walk/plan.h"

// Walks tasks until the plan has no more, and adds their objects to `tallies`. `share` is the visitor's, if any.
void walk_worker_run(WalkPlan *plan, const WalkOptions *options, void *share, GArray *tallies);
