// Hands out a list of ranges to the workers of a walk, in tasks of even size.
#pragma once

#include "heap/census.h"
#include "heap/shapes.h"

// The objects that start in a part of one range.
typedef struct {
    Span span;
    RangeKind kind;
    Space space;
    Address range_end; // a packed task that ends before this ends at a guess
    Address read_end;  // a little past the span where that may end within an object
    bool was_batched;  // see header_batch.h
} WalkTask;

typedef struct {
    ShapeTable *shapes; // its lock also guards the members from next_range on
    const HeapLayout *layout;
    const GArray *ranges; // of Range
    uint64_t task_bytes;
    // A packed range is cut where a run of plausible objects begins. The guess is proven when the task before it ends
    // exactly there.
    bool guess_boundaries;
    bool starts_are_known;  // the workers have a bitmap of them, so every range can be cut anywhere
    bool may_be_allocating; // a forwarded header is then a leftover in memory that a thread has yet to initialise
    bool tolerant;          // go on past damage

    guint next_range; // every task before this range and this address has been handed out
    Address cursor;
    bool interrupted; // by a collection, or the user
    int64_t next_check_us;
    bool guess_failed;
    uint64_t lost_bytes;
    GError *error; // the first; unless tolerant, it ends the handing out
} WalkPlan;

enum { WALK_LANES = 6 }; // tasks that a worker steps through in turn

// Sets the size of the tasks, and begins a step of the VM's progress. Returns how many workers are worth starting.
unsigned plan_begin(WalkPlan *plan, const char *activity);

// False when there is nothing more to do.
bool plan_claim(WalkPlan *plan, WalkTask *task);

// Reports that no object lies at `at`, where the task must have one, or that its last object passes its end.
void plan_report_break(WalkPlan *plan, const WalkTask *task, Address at);
void plan_report_no_memory(WalkPlan *plan);

enum { WORKER_BYTES = 2 << 20 }; // what a worker touches, on a heap of some thousand classes
