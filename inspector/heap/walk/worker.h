// One thread's part of a heap walk: the loop on which the speed of every walk rests.
#pragma once

#include "heap/walk/plan.h"
#include "heap/walk/walk.h"

enum { WALK_LANES = 6 }; // pieces that a worker steps through in turn

typedef struct WalkWorker WalkWorker;

// NULL if memory is short.
WalkWorker *walk_worker_new(Vm *vm, const WalkOptions *options);
void walk_worker_free(WalkWorker *worker);

// Walks pieces until the plan has no more. `share` is the visitor's, if there is one.
void walk_worker_run(WalkWorker *worker, WalkPlan *plan, void *share);

// Moves what it has counted into `tallies`, which is indexed by Klass.index.
void walk_worker_drain(WalkWorker *worker, GArray *tallies);
