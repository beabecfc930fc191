// Pieces whose next header lies far from their last, as among long arrays. A system call for each would be most of such
// a walk, so they wait for each other and are read in one.
#pragma once

#include "heap/walk/plan.h"

enum {
    HOP_BYTES = 256, // a header, and any small objects that follow it
    HOPS_AT_ONCE = 32,
    MAX_HOPS = 2 * HOPS_AT_ONCE,
};

typedef struct {
    Piece piece;
    Address address;
} Hop;

typedef struct {
    Hop hop;
    size_t size; // of what was read: 0 if that failed
    uint8_t bytes[HOP_BYTES];
} Landing;

typedef struct {
    Hop waiting[MAX_HOPS];
    Landing landed[MAX_HOPS];
    size_t waiting_count, landed_count;
} Hops;

// Fewer than MAX_HOPS may be waiting.
void hops_add(Hops *hops, Hop hop);

// The next piece whose bytes have been read, or NULL. It is valid until the next call. Those that wait are read once
// they are many, or if the caller is `idle`.
const Landing *hops_next(Hops *hops, Target *target, bool idle);
