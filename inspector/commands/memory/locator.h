// Says what lies at an address.
#pragma once

#include "backends/hotspot/frames/stacks.h"
#include "commands/document/document.h"
#include "commands/memory/areas.h"
#include "model/heap_layout.h"
#include "target/native/symbols.h"

// Reads what it needs on first use, and is good for one attempt.
typedef struct {
    Vm *vm;
    GArray *areas;

    HeapLayout *layout; // the rest is private, and may be NULL
    CodeCache *code;
    NativeSymbols *symbols;
    GArray *threads, *tables;
    GHashTable *handles; // from a slot to its table
    Stacks *stacks;
    const GPtrArray *captured;
} Locator;

Locator *locator_new(Vm *vm, GError **error);
void locator_free(Locator *locator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locator, locator_free)

typedef struct {
    const char *kind; // "object", "klass", "method", "code", "stack", "handle", "symbol"...; NULL for nothing
    Address start;    // of the thing that covers the address; 0 where it has none
    const Klass *klass;
    Address method, thread;
    GString *text; // the caller's, to which the description is appended
} Place;

// By its looks, quickly: an object or a piece of metadata is found only by its start.
void place_glance(Locator *locator, Address address, Place *place);
// With proof, and from any address within. It may walk part of the heap, and stop the target to copy its stacks.
bool place_find(Locator *locator, Address address, Place *place, GError **error);

// Fills in the cells kind, address, klass and method_address, which link to the place.
enum { PLACE_LINKS = 4 };
void place_links(const Place *place, Cell cells[PLACE_LINKS]);

// The object that covers a heap address. Its `address` is 0 if there is none.
bool object_around(Locator *locator, Address address, Oop *object, GError **error);

// Appends oop_append_summary of an address that may be no object, or a dead one, and leaves no fault. False if none.
bool object_append_summary(Vm *vm, Address address, GString *out);

// Pointers to the ThreadStacks, captured once; NULL on error.
const GPtrArray *locator_stacks(Locator *locator, GError **error);

// Reads an ADDRESS argument: hex digits, an OBJECT path, one of the VM's exported statics, or a library's symbol.
// `bytes` gets the size of an object that a path names, and otherwise 0.
bool address_resolve(Locator *locator, const char *typed, Address *address, uint64_t *bytes, GError **error);

// Finds a Klass, Method, ConstMethod, ConstantPool or Symbol. `thorough` also searches below the address.
bool metadata_place(Vm *vm, Address address, bool thorough, Place *place);
