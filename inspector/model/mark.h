// Decodes the bits of a mark word. lock.h follows the pointers in it.
#pragma once

#include "base/address.h"

#include <stddef.h>

typedef struct {
    unsigned hash_shift;
    bool has_bias;            // bit 2 says that the lock is biased
    bool has_self_forwarding; // bit 2 says that a collection failed to move the object
    bool holds_klass;         // compact headers
    bool lock_stack;          // a thin lock leaves the header in place; else the mark points into the owner's stack
    bool monitor_table;       // an inflated lock leaves the header in place; else the mark points to the monitor
} MarkFormat;

typedef enum { MARK_UNLOCKED, MARK_BIASED, MARK_THIN, MARK_INFLATED, MARK_FORWARDED } MarkState;

// The walker's loops have these built in, and backends/hotspot/hotspot.c compares them with the VM's own.
enum { MARK_LOCK_BITS = 3, MARK_UNLOCKED_BITS = 1, MARK_MONITOR_BITS = 2, MARK_FORWARDED_BITS = 3 };
enum { MARK_AGE_SHIFT = 3, MAX_AGE = 15, MARK_HASH_BITS = 31, MARK_KLASS_SHIFT = 42 };

static inline bool mark_is_forwarded(uint64_t raw) {
    return (raw & MARK_LOCK_BITS) == MARK_FORWARDED_BITS;
}

typedef struct {
    uint64_t raw;
    MarkState state;
    Address pointer; // the biased thread, lock record, monitor or new copy that the word names; else 0
    int age;         // -1 while the header is elsewhere
    uint32_t hash;   // 0 while there is none, or the header is elsewhere
} Mark;

Mark mark_decode(const MarkFormat *format, uint64_t raw);
const char *mark_state_name(MarkState state);

typedef struct {
    const char *name; // "hash", "age", "lock", "unused"...
    unsigned shift, width;
    uint64_t value;
} MarkField;

enum { MAX_MARK_FIELDS = 8 };

// Splits the word into fields that cover it, from bit 63 down. Returns how many.
size_t mark_fields(const MarkFormat *format, uint64_t raw, MarkField fields[MAX_MARK_FIELDS]);

// Reads a word as people paste it: "0x7124...01", bare hex digits, or the bytes in memory order as JOL prints them.
bool mark_parse(const char *text, uint64_t *raw);
