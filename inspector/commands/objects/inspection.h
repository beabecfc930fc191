// The rows of `inspect`: an object's parts or elements, and below each reference those of its target.
#pragma once

#include "commands/document/document.h"
#include "model/collections/collection.h"
#include "model/heap_layout.h"

enum { MAX_INSPECTED_ROWS = 1000 * 1000 };

typedef struct {
    Vm *vm;
    Document *result;
    const HeapLayout *layout; // may be NULL
    unsigned max_depth;
    uint64_t first_element; // of the object that was asked for; nested ones start at 0
    uint64_t page_elements;
    uint64_t only_offset; // of the one primitive that was asked for, or 0
    bool as_elements;     // collections show their elements in place of their fields
    GHashTable *opened;   // the nodes to follow in place of a depth, or NULL
    GHashTable *followed; // addresses, so that a cycle ends
} Inspection;

extern const Column inspection_columns[];
extern const Column *const other_inspection_columns[]; // fits Command.other_columns

// It stops early after MAX_INSPECTED_ROWS, a fault or a cancellation. The anchor (see analysis/object_token.h) may be
// NULL.
void inspection_rows_add(Inspection *inspection, const Oop *object, const char *anchor);
