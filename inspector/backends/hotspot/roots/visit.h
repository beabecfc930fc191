// The state that the parts of roots_visit share.
#pragma once

#include "backends/hotspot/handles/handles.h"

typedef struct {
    Vm *vm;
    RootKinds kinds;
    RootVisitor *visit;
    void *data;
    GHashTable *claimed; // slots that were visited under a more specific kind than that of the table that holds them
} RootVisit;

static inline bool root_wanted(const RootVisit *visit, RootKinds kinds) {
    return (visit->kinds & kinds) != 0;
}

// Initializes a Root that lies in no frame.
#define OUTSIDE_FRAMES .depth = -1, .bci = -1, .local = -1

// Passes the root on, unless it is empty or of an unwanted kind.
void root_emit(RootVisit *visit, const Root *root);
// As root_emit, unless the slot is already claimed. Claims the slot.
void root_claim(RootVisit *visit, const Root *root);
// Emits each unclaimed slot of the table.
void table_roots_visit(RootVisit *visit, const HandleTable *table, Address keeper, Address holder);
// The same for those of the HandleTables that are weak, or those that are not.
void tables_roots_visit(RootVisit *visit, const GArray *tables, bool weak);

// Mirrors, and what each ClassLoaderData holds.
void class_roots_visit(RootVisit *visit);
// Frames, their locks, and compiled code.
bool stack_roots_visit(RootVisit *visit, GError **error);
