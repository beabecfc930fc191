// The types of a method's locals and operands, as HotSpot's GenerateOopMap (oops/generateOopMap.cpp) finds them for the
// collector.
#pragma once

#include "backends/hotspot/frames/internal.h"
#include "backends/hotspot/typeflow/type_flow.h"

// Each slot has a descriptor's first letter: 'L', 'I', 'F', 'J' or 'D'.
enum { LETTER_REFERENCE = 'L', LETTER_NONE = '-' }; // the latter is unset, in conflict, or a second half

typedef struct {
    uint32_t locals, operands;
    uint32_t arguments; // how many of the operands a call at this place passes on
    char letters[];     // the locals, and then the operands from the bottom
} SlotTypes;

// The types before the instruction at `bci` runs; for a native method, its parameters. NULL if that cannot be inferred.
// They live as long as the Stacks.
const SlotTypes *slot_types_at(Stacks *stacks, const Method *method, int bci);

// As slot_types_at, for a body without class names. The caller frees the result.
SlotTypes *slot_types_infer(const MethodBody *body, uint32_t bci);
