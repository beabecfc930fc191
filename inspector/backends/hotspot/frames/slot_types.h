// Which locals and operands of a method hold what, found by following its bytecode, as the collector does.
#pragma once

#include "backends/hotspot/frames/internal.h"

// Each slot has a descriptor's first letter: 'L', 'I', 'F', 'J' or 'D'.
enum { LETTER_REFERENCE = 'L', LETTER_NONE = '-' }; // the latter is unset, in conflict, or a second half

typedef struct {
    uint32_t locals, operands;
    uint32_t arguments; // how many of the operands a call at this place passes on
    uint8_t opcode;
    char letters[]; // the locals, and then the operands from the bottom
} SlotTypes;

// As they are before the instruction at `bci` runs; for a native method, its parameters. NULL if that cannot be told.
// They live as long as the Stacks.
const SlotTypes *slot_types_at(Stacks *stacks, const Method *method, int bci);

// The same from the class file's bytecode. `descriptor_of` gives the descriptor of a field, method or constant in the
// pool. The caller frees the result.
typedef const char *DescriptorSource(uint16_t pool_index, void *data);
SlotTypes *slot_types_infer(const Method *method, const uint8_t *code, const GArray *handlers,
                            DescriptorSource *descriptor_of, void *data, uint32_t bci);
