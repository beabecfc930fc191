// A compiled method's debug information for each call and safepoint: the methods inlined there, and their values.
// Malformed debug information leaves a fault on the reader.
#pragma once

#include "backends/hotspot/code/code_cache.h"

// The innermost scopes of the PcDescs around a pc; 0 where there is none.
typedef struct {
    uint32_t before, from; // of the last PcDesc before the pc, and of the first at or after it
    bool exact;            // the PcDesc of `from` is exactly at the pc
} NearbyScopes;

NearbyScopes code_scopes_near(CodeCache *cache, const CodeBlob *blob, Address pc);

// A frame that waits to be deoptimized returns to a handler. If `pc` is one, this gives the offset from the frame's sp
// at which the true pc is kept; else -1.
int64_t code_original_pc_offset(CodeCache *cache, const CodeBlob *blob, Address pc);

typedef struct {
    uint32_t offset; // its own
    uint32_t caller; // the scope that it is inlined into; 0 for the compiled method itself
    Address method;
    int bci;                             // -1 before the first bytecode of a synchronized method
    uint32_t locals, operands, monitors; // lists; 0 for an empty one
} Scope;

Scope code_scope(CodeCache *cache, const CodeBlob *blob, uint32_t scope);
// The Scope at this offset and those that it is inlined into; none for 0.
GArray *code_scope_chain(CodeCache *cache, const CodeBlob *blob, uint32_t innermost);

typedef enum {
    LOCATION_NONE,
    LOCATION_STACK,
    LOCATION_REGISTER,
    LOCATION_CONSTANT,
    LOCATION_NOT_ALLOCATED
} LocationKind;
typedef enum { CONTENT_PRIMITIVE, CONTENT_REFERENCE, CONTENT_NARROW_REFERENCE } Content;

// Where a compiled frame keeps a value.
typedef struct {
    LocationKind kind;
    Content content;
    uint64_t number; // bytes from the frame's sp, the VM's number for a register, or a constant's bits
} Location;

// A Location for each slot of a list of locals or operands, where a long or a double is in the second of its two; or
// for each object of a list of monitors, outermost first.
GArray *code_scope_list(CodeCache *cache, const CodeBlob *blob, uint32_t list, bool of_monitors);
