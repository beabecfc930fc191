// Works out a method's StackMapTable from its code.
#pragma once

#include "backends/hotspot/metadata/method.h"
#include "export/classfile/constants.h"
#include "export/classfile/hierarchy.h"

typedef struct {
    const Method *method;
    uint16_t this_class;    // its holder's entry in the constants
    uint8_t *code;          // from method_bytecode
    const GArray *handlers; // from method_handlers
} MethodBody;

// The attribute's content. NULL if the method needs none, or if its code is such that no verifier would pass it. Code
// that cannot be reached has no types to infer, and is overwritten with nops and an athrow.
GByteArray *stack_map_infer(const MethodBody *body, Constants *constants, Hierarchy *hierarchy);
