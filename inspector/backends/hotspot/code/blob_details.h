// What HotSpot does not export of its code cache.
#pragma once

#include "backends/hotspot/code/code_cache.h"

// Sets `kind` and `holds_result`, once the blob's name, span and frame size are read.
void blob_classify(CodeCache *cache, CodeBlob *blob);

const char *compiled_state_name(const Vm *vm, int state, bool *alive);

// Where a frame of this upcall stub keeps the anchor of the Java frames below it, from its sp.
uint32_t upcall_anchor_offset(CodeCache *cache, const CodeBlob *blob);

// Appends the Address of each reference that is an operand of one of the compiled method's instructions.
void immediate_oops_find(CodeCache *cache, const CodeBlob *blob, GArray *slots);

// What precedes each value in debug information.
typedef enum {
    VALUE_CODE_LOCATION,
    VALUE_CODE_INT,
    VALUE_CODE_OOP,
    VALUE_CODE_LONG,
    VALUE_CODE_DOUBLE,
    VALUE_CODE_OBJECT_ID = 6, // objects that were never allocated are written out ahead, and then named by number
    VALUE_CODE_MARKER = 8,
} ValueCode;

// Registers and stack slots are numbered in 4-byte halves, the general registers in the processor's order.
enum { REGISTER_RAX = 0, REGISTER_RBP = 10, SLOT_BYTES = 4 };
