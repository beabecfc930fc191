// Big-endian output, as a class file has it.
#pragma once

#include <glib.h>
#include <stdint.h>

static inline void put_u8(GByteArray *out, uint8_t value) {
    g_byte_array_append(out, &value, 1);
}

static inline void put_u16(GByteArray *out, uint16_t value) {
    g_byte_array_append(out, (uint8_t[]){value >> 8, value}, 2);
}

static inline void put_u32(GByteArray *out, uint32_t value) {
    put_u16(out, value >> 16);
    put_u16(out, value);
}

// Overwrites a count that was not known when it was put.
static inline void patch_u16(GByteArray *out, guint at, uint16_t value) {
    out->data[at] = value >> 8;
    out->data[at + 1] = value;
}
