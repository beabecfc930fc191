// What the parts of the collector share. All of it runs at a safepoint.
#pragma once

#include "gc/gc.h"
#include "gc/slots.h"
#include "heap/heap.h"

struct tally {
    uint64_t objects, bytes;
};

// A mark that a forwarding pointer has overwritten, and that the class's prototype cannot stand in for.
struct preserved_mark {
    oop object;
    uint64_t mark;
};

struct collection {
    struct thread *thread; // NULL if an inspector asked for it
    struct oopvm_gc_event event;
    uint64_t start_ns; // moved on by the time spent stopped at a phase
    uint32_t tenuring_threshold;
    struct tally promoted[OOPVM_PROMOTIONS];
    oop *stack;           // has room for every object in the heap
    GPtrArray *referents; // slots of weak references, to be settled once liveness is known
    GArray *preserved;    // of struct preserved_mark
};

bool gc_create(GError **error);
void gc_destroy(void);
// Runs a collection, and a full one after it if that was not enough. Returns the kind of the last.
enum oopvm_gc_kind gc_run(struct thread *thread, enum oopvm_gc_kind kind, enum oopvm_gc_cause cause);
// Publishes that a phase is done, and stops there if an inspector is stepping.
void gc_finish_phase(struct collection *collection, enum oopvm_gc_phase phase);
void gc_preserve_mark(struct collection *collection, oop object, uint64_t mark);
void gc_restore_marks(struct collection *collection);

void young_collect(struct collection *collection);
void full_collect(struct collection *collection);
// The first step of a full collection: sets what lives in the mark bitmap.
void mark_live(struct collection *collection);

static inline enum oopvm_promotion promotion_reason(unsigned age, unsigned threshold) {
    if (age < threshold)
        return OOPVM_PROMOTED_OVERFLOW;
    return age >= vm_flags.max_tenuring_threshold ? OOPVM_PROMOTED_AGE : OOPVM_PROMOTED_DYNAMIC_AGE;
}

// Both skip null roots. A weak root that `visit` clears is released, unless native code or an inspector holds it.
void roots_visit_strong(root_visitor *visit, void *context);
void roots_visit_weak(root_visitor *visit, void *context);

bool heap_verify(GError **error);

void gc_log_start(void);
void gc_log_collection(const struct oopvm_gc_event *event);
void gc_log_ages(const struct oopvm_age_event *ages);
