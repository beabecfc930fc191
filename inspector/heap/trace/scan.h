// One worker's part of a trace: it marks and counts the objects on its stack, and pushes what they refer to.
#pragma once

#include "heap/trace/trace.h"

// A stack holds Positions. One with this bit is an array that has been begun, and has its Slices below it.
static const uint64_t RESUMED = 1ULL << 63;

typedef union {
    struct {
        uint32_t next, end;
    };
    uint64_t entry;
} Slices;

enum { FIRST_STACK_ENTRIES = 8192, BATCH_OBJECTS = 64 };

// Objects that have left the stack, and whose bytes and marks are on their way into the cache.
typedef struct {
    unsigned count;
    Position positions[BATCH_OBJECTS];
} Batch;

typedef struct {
    FrozenHeap *heap;
    _Atomic uint64_t *starts;
    Strengths follow, defer; // deferred references are listed and not pushed

    Bulk stack;
    uint64_t *top, *end;
    Batch batches[2];

    Tally *tallies;   // by Klass.index
    GArray *deferred; // of Address
    uint64_t broken;  // references that led to no object
    Address first_broken;
    GError *error; // there was no memory for the stack, and the results are void
} Scanner;

// Initialises the scanner. The caller has already set its first four members.
void scanner_init(Scanner *scanner);
void scanner_clear(Scanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanner, scanner_clear)

static inline size_t scanner_depth(const Scanner *scanner) {
    return scanner->top - (uint64_t *)scanner->stack.data;
}

// Scans a few thousand objects at most. False once the stack is empty.
bool scanner_run(Scanner *scanner);
