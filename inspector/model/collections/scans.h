// The ways in which collections keep their elements, and how to go through each.
#pragma once

#include "model/collections/collection.h"

typedef struct {
    Vm *vm;
    const Collection *collection;
    uint64_t index, first, end;
    GArray *elements; // those from `first` up to `end`
} Scan;

struct CollectionShape {
    const char *class_name; // after "java.util."; subclasses have the same shape
    const char *kind;
    void (*scan)(Scan *scan); // NULL for a wrapper
    // Fields. Each may list alternatives ("val|value"), and take several steps ("head.node").
    const char *store;  // the array, the first node, or the collection that is wrapped
    const char *size;   // optional
    const char *link;   // a node's next; a ring's first index
    const char *item;   // in a node: the element, or a map's key
    const char *mapped; // in a map's node: the value
    bool is_sparse;     // a node of the chain that lacks its item or value is a dummy, or has been removed
};

void scan_array(Scan *scan);
void scan_ring(Scan *scan);
void scan_chain(Scan *scan);
void scan_buckets(Scan *scan);
void scan_tree(Scan *scan);
// An array with nulls between its elements, or between its pairs of key and value.
void scan_probed(Scan *scan);
// Up to two fields of the collection itself.
void scan_fields(Scan *scan);
void scan_enum_map(Scan *scan);
void scan_enum_set(Scan *scan);

// The first alternative that the object has as a field, or NULL. With steps, only the first is looked for.
char *field_choose(Vm *vm, const Oop *object, const char *alternatives);
// Follows the steps from the object. False if one is missing or null.
bool fields_follow(Vm *vm, const Oop *object, const char *steps, Oop *end);
