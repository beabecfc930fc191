// Addresses in the inspected process.
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>

// Never a pointer: it is only ever passed to a Target or a Reader.
typedef uint64_t Address;
#define ADDRESS_FORMAT "0x%" PRIx64

// PAGE_BYTES is the smallest page of any CPU: the unit of caches and copies. A target's own is Target.page_bytes.
enum { WORD_BYTES = 8, CACHE_LINE_BYTES = 64, PAGE_BYTES = 4096 };

// The addresses from start up to, and without, end.
typedef struct {
    Address start, end;
} Span;

static inline bool span_contains(Span span, Address address) {
    return address >= span.start && address < span.end;
}

// The alignment is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

// By how much `a` is more than `b`, or 0.
static inline uint64_t excess(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

// 2^64 divided by the golden ratio. The high bits of a product with it are a good hash (Fibonacci hashing).
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15

// For sorting: negative, zero or positive.
static inline int compare_u64(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

// The same for records that start with their key: an Address, a Span or another uint64_t.
static inline int compare_leading_u64(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

// `item` points at each element of a GArray in turn. The body must not change the array's length.
// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type, and `item` is declared
#define ARRAY_FOREACH(Type, item, array) \
    for (Type *item = (Type *)(array)->data; item && item < (Type *)(array)->data + (array)->len; item++)
// The same for a GPtrArray, where `item` is each pointer.
#define POINTERS_FOREACH(Type, item, array)                 \
    for (Type **item##_at = (Type **)(array)->pdata, *item; \
         item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at, true); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
