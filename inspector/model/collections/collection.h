// The JDK's lists, sets, queues and maps as their elements. They are known by their classes' and fields' names.
#pragma once

#include "model/fields.h"
#include "model/oop.h"

typedef struct CollectionShape CollectionShape;

typedef struct {
    const char *kind; // "list", "set", "queue" or "map"
    int64_t size;     // -1 if it stores no size, and is too long to count quickly

    const CollectionShape *shape; // the rest is private
    Oop store;                    // the object inside any wrappers
    char via[64];                 // the steps to it
} Collection;

typedef struct {
    Address key; // 0 unless in a map
    Address value;
    char *via; // the steps of a path from the collection to the value; NULL if they are many
} Element;

// False if the object is no collection that is known.
bool collection_open(Vm *vm, const Oop *object, Collection *collection);
bool collection_is_map(const Collection *collection);

// At most `count` Elements from the one with this index, in the order in which Java would iterate. A collection that
// changes meanwhile may give more or fewer than its size says.
GArray *collection_elements(Vm *vm, const Collection *collection, uint64_t first, uint64_t count);

typedef struct {
    const Field *array;
    const Field *size; // NULL where it keeps none
    bool hashed;
} CollectionBacking;

// False unless the class keeps its elements in one array that it replaces as it grows.
bool collection_backing(Vm *vm, const Klass *klass, CollectionBacking *backing);
