// The instructions of a class file, as the JVM specification has them.
#pragma once

#include "jvm_opcodes.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    OPERAND_NONE,
    OPERAND_LOCAL,         // index
    OPERAND_INCREMENT,     // index, value
    OPERAND_BYTE,          // value
    OPERAND_SHORT,         // value
    OPERAND_ARRAY_TYPE,    // value: a BasicType
    OPERAND_BRANCH,        // target
    OPERAND_BRANCH_WIDE,   // target
    OPERAND_TABLE_SWITCH,  // target (the default), cases
    OPERAND_LOOKUP_SWITCH, // the same
    OPERAND_WIDE,          // the prefix, which no decoded Instruction has
    // From here on, `index` is into the constant pool.
    OPERAND_CONSTANT_BYTE,
    OPERAND_CONSTANT,
    OPERAND_CLASS,
    OPERAND_DIMENSIONS, // value: how many
    OPERAND_FIELD,
    OPERAND_METHOD,
    OPERAND_INTERFACE_METHOD, // value: the slots of its arguments
    OPERAND_CALL_SITE,
} OperandKind;

typedef struct {
    const char *name;
    OperandKind operand;
} Opcode;

extern const Opcode opcodes[OPCODE_COUNT];

typedef struct {
    uint32_t bci, length;
    uint8_t opcode; // after `wide`, the one that it widens
    OperandKind operand;
    bool wide;
    uint16_t index;
    int32_t value;
    uint32_t target; // a bci within the code
    uint32_t case_count;
    const uint8_t *cases;
} Instruction;

typedef struct {
    int32_t key;
    uint32_t target; // a bci within the code
} SwitchCase;

// Decodes the instruction at `bci`, which then points into `code`. False at the end of the code, for an unknown opcode,
// and for an instruction that reaches or jumps outside the code.
bool instruction_decode(const uint8_t *code, uint32_t size, uint32_t bci, Instruction *instruction);

SwitchCase instruction_case(const Instruction *instruction, uint32_t i);

static inline bool instruction_uses_pool(const Instruction *instruction) {
    return instruction->operand >= OPERAND_CONSTANT_BYTE;
}
