// HotSpot's compressed streams of integers: field tables, line tables, scopes and oop maps.
#pragma once

#include "backends/hotspot/hotspot.h"

typedef struct {
    Vm *vm;
    Address at;
} Stream;

// Each byte holds six bits. One below 192 ends the number, and the fifth always does.
static inline uint32_t stream_unsigned(Stream *stream) {
    enum { MAX_BYTES = 5, CONTINUES = 192 };
    uint32_t sum = 0;
    for (unsigned i = 0; i < MAX_BYTES; i++) {
        uint8_t byte = read_u8(stream->vm->reader, stream->at++);
        sum += (byte - jdk_trait(stream->vm, TRAIT_UNSIGNED5_EXCLUDED)) << (6 * i);
        if (byte < CONTINUES)
            break;
    }
    return sum;
}

static inline int32_t stream_signed(Stream *stream) {
    uint32_t zigzag = stream_unsigned(stream);
    return (int32_t)(zigzag >> 1 ^ -(zigzag & 1));
}
