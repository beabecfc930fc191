// Gives the memory of a copy back as its bytes go into a file, so that the two together take little more than one.
#pragma once

#include <stddef.h>
#include <stdint.h>

// All zeros is none.
typedef struct {
    const uint8_t *start, *end; // bytes that follow each other, and have yet to be given back
} Releasing;

// These bytes of a Bulk may read as zeros from now on. So may a gap of less than a page after those added last.
void releasing_add(Releasing *releasing, const uint8_t *bytes, size_t size);
