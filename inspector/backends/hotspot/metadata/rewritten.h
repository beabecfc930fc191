// The opcodes of its own with which HotSpot rewrites bytecode (interpreter/bytecodes.hpp). No table exports them, and
// their numbers differ between JDKs, so they are known by the names of the interpreter's codelets.
#pragma once

#include "backends/hotspot/hotspot.h"

enum { OP_BREAKPOINT = 202 }; // HotSpot numbers its own from here on

typedef struct {
    // The standard opcode that each opcode has replaced. One that fuses several instructions replaces only the first of
    // them. It is the opcode itself if that is a standard one, or unknown.
    uint8_t standard[UINT8_MAX + 1];
} RewrittenOpcodes;

// NULL with a fault if they cannot be read.
const RewrittenOpcodes *rewritten_opcodes(Vm *vm);
