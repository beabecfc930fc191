// A small read cache for one worker, which cannot use the VM's reader. Each window holds a stretch of target memory.
#pragma once

#include "target/target.h"

// A window reaches a little further, so that a short object at its end is whole in it.
enum { WINDOW_BYTES = 32 * 1024, WINDOW_OVERLAP = 256 };

typedef struct Windows Windows;

Windows *windows_new(Target *target);
void windows_free(Windows *windows);

// The bytes, until the next call; NULL if they cannot be read or held. Unless a window has them already, it reads
// `around` with them, which is at most WINDOW_BYTES long.
const uint8_t *windows_read(Windows *windows, Address address, size_t size, Span around);

static inline Span window_around(Address address) {
    Address start = address - address % WINDOW_BYTES;
    return (Span){start, start + WINDOW_BYTES};
}
