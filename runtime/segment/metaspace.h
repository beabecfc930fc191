// The part of the segment for all that is not an object or a stack. Nothing in it moves or is freed.
#pragma once

#include "oopvm_segment.h"

#include <stddef.h>

// The message of the OutOfMemoryError.
#define METASPACE_FULL "Metaspace"

// Zeroed and 8-byte aligned, or NULL if the metaspace is full. Safe on any thread; takes no lock.
void *metaspace_alloc(size_t size);
char *metaspace_strdup(const char *text);
// Copies up to 64 KiB of text in. For start-up, when the metaspace cannot be full.
oopvm_address metaspace_text(const char *text);

// HotSpot's Array<T>.
struct u1_array {
    int32_t length;
    uint8_t data[];
};

struct u2_array {
    int32_t length;
    uint16_t data[];
};

struct klass_array {
    int32_t length;
    struct klass *data[];
};

struct method_array {
    int32_t length;
    struct method *data[];
};

// Any of the above, with its length set.
void *metaspace_array(size_t length, size_t element_size);
