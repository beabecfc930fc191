// Hands out a list of ranges to the walk's workers in pieces of even size.
#pragma once

#include "model/heap_layout.h"
#include "model/klass.h"

#include <pthread.h>

typedef struct {
    Span span;
    RangeKind kind;
    Space space;
    Address range_end; // a packed piece that ends before this ends at a guess
} Piece;

typedef struct {
    Vm *vm;
    const HeapLayout *layout;
    const GArray *ranges; // of Range
    uint64_t piece_bytes;
    // A packed range is cut where a run of plausible objects begins. The guess is proven when the piece before it ends
    // exactly there.
    bool guess_boundaries;
    bool expects_births; // a forwarded object is then no object
    bool tolerant;       // go on past damage

    pthread_mutex_t lock; // guards the VM's reader and Klasses, and all below
    guint next_range;     // every piece before this range and this address has been handed out
    Address cursor;
    bool interrupted; // by a collection, or the user
    int64_t next_check_us;
    bool guess_failed;
    uint64_t lost_bytes;
    GError *error; // the first; unless tolerant, it ends the handing out
} WalkPlan;

void plan_lock(WalkPlan *plan);
void plan_unlock(WalkPlan *plan);

// False when there is nothing more to do.
bool plan_claim(WalkPlan *plan, Piece *piece);

// Reports that no object lies at `at`, where the piece must have one, or that the last one passes its end.
void plan_report_break(WalkPlan *plan, const Piece *piece, Address at);
void plan_report_no_memory(WalkPlan *plan);
