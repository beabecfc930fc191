// Decodes bytecode into one form per operation, so that no other code knows of short and wide spellings.
#pragma once

#include "class_file.h"
#include "jvm_opcodes.h"

// A decoded instruction. Loads and stores come as OP_ILOAD to OP_ALOAD and OP_ISTORE to OP_ASTORE, small integer
// constants as OP_SIPUSH, ldc_w and ldc2_w as OP_LDC, and goto_w as OP_GOTO.
struct bytecode {
    enum opcode opcode;
    uint32_t bci, next_bci;
    uint16_t index; // a local or a constant
    int32_t value;  // a constant, an increment, newarray's type, or a count of dimensions, cases or ldc's slots
    int64_t target; // a branch's bci or a switch's default: unchecked
    const uint8_t *cases;
};

struct switch_case {
    int32_t key;
    int64_t target;
};

// False if the opcode is unknown or obsolete (jsr, ret), or its operands overrun the code.
bool bytecode_decode(const struct method_info *method, uint32_t bci, struct bytecode *bytecode);

struct switch_case bytecode_case(const struct bytecode *bytecode, int32_t index);

// The operands that an operation takes and the result that it leaves, as a method descriptor, where these depend
// on the opcode alone. Otherwise NULL.
const char *opcode_effect(enum opcode opcode);

// The descriptor of the array that newarray makes for a type code, or NULL.
const char *newarray_descriptor(int32_t type_code);

static inline bool opcode_is_conditional(enum opcode opcode) {
    return (opcode >= OP_IFEQ && opcode <= OP_IF_ACMPNE) || opcode == OP_IFNULL || opcode == OP_IFNONNULL;
}

static inline bool opcode_falls_through(enum opcode opcode) {
    return !(opcode >= OP_GOTO && opcode <= OP_RETURN) && opcode != OP_ATHROW;
}

// How one of dup to dup2_x2 changes the stack: it copies the top `count` slots to below the top `count + skip`.
struct duplication {
    unsigned count, skip;
};

static inline struct duplication opcode_duplication(enum opcode opcode) {
    return (struct duplication){(opcode - OP_DUP) / 3 + 1, (opcode - OP_DUP) % 3};
}
