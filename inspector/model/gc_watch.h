// Watches a running VM's collections from outside, to tell whether the one in progress is worth waiting for.
#pragma once

#include "target/target.h"

typedef struct Vm Vm;

// Equal stamps, both outside a pause, prove that no pause moved objects or unloaded classes between them.
typedef struct {
    uint32_t collections, full_collections;
    uint64_t cycle_pauses;    // changes with each pause of a concurrent cycle
    bool counts_cycle_pauses; // false where the VM does not show them
    bool in_pause;
    bool held_in_collection; // a debugger holds a collection half done, so an object may be there twice
} GcStamp;

// True if only young collections lie between them.
static inline bool stamps_share_classes(const GcStamp *a, const GcStamp *b) {
    return a->full_collections == b->full_collections && a->cycle_pauses == b->cycle_pauses;
}

// The collection in whose pause a VM is.
typedef struct {
    const char *kind;  // "young collection", "full collection"..., or only "collection"
    char cause[48];    // in the VM's words; may be empty, and need not be UTF-8
    double running_ms; // negative if it is not known
    bool ran_longer;   // running_ms counts only from when we first saw it
    double gap_ms;     // between a full collection and the one before it; negative if it is not known
    double mean_ms;    // of the earlier collections of its kind; 0 if there were none, or it is not known
    bool is_young;
    // How the thread that runs it is known: by its name, or by a part of the name of a function on its stack. Optional.
    const char *thread_name, *thread_function;

    // Only while the target runs.
    StopGate gate;
    bool is_idle; // none of the collector's threads is running, or waiting for a processor or a page
} GcPause;

typedef struct {
    GcStamp stamp; // of the last pause that was seen
    GcPause pause; // as of the last check
    int64_t first_seen_us, last_seen_us, checked_us;
    int64_t plausible_us; // how long after first_seen_us the pause may plausibly end
    unsigned idle_checks, short_gaps;
    bool is_hung;      // it makes no progress, or its process is suspended
    bool back_to_back; // the gaps between collections are far shorter than the collections
    // For the read in progress.
    bool impatient;
    int64_t began_us;
    unsigned pauses_seen;
} GcWatch;

typedef enum {
    GC_NONE,
    GC_RUNNING,
    GC_STUCK, // it is hung, its process is suspended, or patience has run out
    GC_UNKNOWN,
} GcState;

// Starts the wait of one read. A collection that makes progress is waited for two seconds if `impatient`. Otherwise it
// is waited for four, or until it has run for longer than is plausible in this VM.
void gc_watch_begin(Vm *vm, bool impatient);

// Reads the stamp, and sets the error with GC_UNKNOWN. On a target that is not running a pause is GC_STUCK.
GcState gc_watch_look(Vm *vm, GcStamp *stamp, GError **error);

// Sleeps between two looks.
void gc_watch_nap(const Vm *vm);

// Looks until a collection is no longer GC_RUNNING. Where they run back to back it gives up at this monotonic time.
GcState gc_watch_await(Vm *vm, int64_t give_up_us, GcStamp *stamp, GError **error);

// The collection of a stamp that says in_pause. It reads past every cache.
GcPause gc_pause_describe(Vm *vm);
