// A bounded reader of big-endian bytes. A read past the end yields zeros and sets `overrun`, which stays set,
// so a parser may read a whole structure and check once.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *next;
    const uint8_t *end;
    bool overrun;
};

static inline uint16_t big_endian_u2(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t big_endian_u4(const uint8_t *bytes) {
    return (uint32_t)big_endian_u2(bytes) << 16 | big_endian_u2(bytes + 2);
}

static inline size_t cursor_remaining(const struct cursor *cursor) {
    return (size_t)(cursor->end - cursor->next);
}

// Consumes `length` bytes and returns a cursor over them alone, which is empty if they are not all there.
static inline struct cursor cursor_take(struct cursor *cursor, size_t length) {
    if (length > cursor_remaining(cursor)) {
        cursor->next = cursor->end;
        cursor->overrun = true;
        return *cursor;
    }
    cursor->next += length;
    return (struct cursor){cursor->next - length, cursor->next, cursor->overrun};
}

static inline uint8_t cursor_u1(struct cursor *cursor) {
    struct cursor part = cursor_take(cursor, 1);
    return part.overrun ? 0 : *part.next;
}

static inline uint16_t cursor_u2(struct cursor *cursor) {
    struct cursor part = cursor_take(cursor, 2);
    return part.overrun ? 0 : big_endian_u2(part.next);
}

static inline uint32_t cursor_u4(struct cursor *cursor) {
    struct cursor part = cursor_take(cursor, 4);
    return part.overrun ? 0 : big_endian_u4(part.next);
}
