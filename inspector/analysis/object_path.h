// OBJECT arguments: an address, or a path such as Shop.CUSTOMERS.table[3].value or Shop$Order#0.owner.
#pragma once

#include "vm/fields.h"
#include "vm/oop.h"

// Where a path leads: to an object, or to a primitive inside one.
typedef struct {
    Oop object;
    uint64_t primitive_offset; // within the object; 0 when the path names the object itself
} PathEnd;

// It may walk the heap (see heap_walk), so call it before reading any other heap address.
bool path_resolve(Vm *vm, const char *path, PathEnd *end, GError **error);

// The same, where only an object will do.
bool object_resolve(Vm *vm, const char *path, Oop *object, GError **error);

// Reads "0x7f00..." or bare hex digits.
bool address_parse(const char *text, Address *address);
