// The runtime's options, in java's spellings.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Sizes are in bytes. Fixed once vm_create has returned.
struct vm_flags {
    bool compressed_oops, compressed_klasses;
    bool use_serial_gc, use_mark_sweep, use_tlab, use_biased_locking;
    bool print_gc, print_gc_details, print_tenuring;
    bool stress_gc, verify_after_gc, disable_explicit_gc;
    bool unlock_experimental, unlock_diagnostic;
    uint64_t initial_heap, max_heap, new_size, max_new_size, new_ratio, survivor_ratio, target_survivor_ratio;
    uint64_t max_tenuring_threshold, pretenure_threshold, tlab_size, max_metaspace;
    uint64_t thread_stack_kb, hash_code, object_alignment, biased_locking_delay;
};

extern struct vm_flags vm_flags;

// Applies one option: -Xms, -Xmx, -Xmn, -Xss, -verbose:gc, -Xlog:gc or -XX:. Any other is an error.
bool flags_parse(const char *option, GError **error);
// Derives what was left unset, and rejects settings that contradict one another.
bool flags_finish(GError **error);
void flags_reset(void);
// One line for each option, for --help. The caller frees it.
char *flags_describe(void);

// HotSpot's JVMFlag.
struct published_flag {
    void *address;
    const char *name;
    int32_t origin, type;
};

// Copies the flags and the options as they were given into the segment.
void flags_publish(void);
