// How objects lie in the heap. Every backend presents them as HotSpot does: a mark word, a klass, and then the fields.
#pragma once

#include "model/mark.h"

typedef enum {
    HEADER_NARROW,  // mark word, then a 4-byte klass
    HEADER_WIDE,    // mark word, then an 8-byte klass
    HEADER_COMPACT, // the klass is in the mark word
} HeaderFormat;

// Where an object's header ends, which is where an array keeps its length.
static inline unsigned header_bytes(HeaderFormat format) {
    return format == HEADER_COMPACT ? 8 : format == HEADER_NARROW ? 12 : 16;
}

typedef struct {
    bool compressed;
    Address base; // base and shift are 0 unless compressed
    unsigned shift;
} PointerEncoding;

static inline Address pointer_decode(const PointerEncoding *encoding, uint64_t stored) {
    return stored ? encoding->base + (stored << encoding->shift) : 0;
}

// Where the collector keeps an object's age.
typedef enum {
    AGE_IN_HEADER,
    AGE_NOWHERE,
    AGE_IN_REGION,
    AGE_IN_BOTH, // the header has the age at which the object was last copied, and its region has aged since
} Ageing;

typedef struct {
    HeaderFormat header;
    MarkFormat mark;
    Ageing ageing;
    PointerEncoding oops, klasses;
    unsigned reference_bytes, alignment;
    unsigned mirror_klass_offset, mirror_size_offset; // of the fields that the VM injects into java.lang.Class
    bool has_filler_classes; // gaps in the heap hold objects of classes of their own, and not int[] and Object
} ObjectFormat;
