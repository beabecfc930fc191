// The instructions of a class file, as the JVM specification has them.
#pragma once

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

// clang-format off
enum {
    OP_NOP, OP_ACONST_NULL, OP_ICONST_M1, OP_ICONST_0, OP_ICONST_1, OP_ICONST_2, OP_ICONST_3, OP_ICONST_4,
    OP_ICONST_5, OP_LCONST_0, OP_LCONST_1, OP_FCONST_0, OP_FCONST_1, OP_FCONST_2, OP_DCONST_0, OP_DCONST_1,
    OP_BIPUSH, OP_SIPUSH, OP_LDC, OP_LDC_W, OP_LDC2_W, OP_ILOAD, OP_LLOAD, OP_FLOAD, OP_DLOAD, OP_ALOAD, OP_ILOAD_0,
    OP_ILOAD_1, OP_ILOAD_2, OP_ILOAD_3, OP_LLOAD_0, OP_LLOAD_1, OP_LLOAD_2, OP_LLOAD_3, OP_FLOAD_0, OP_FLOAD_1,
    OP_FLOAD_2, OP_FLOAD_3, OP_DLOAD_0, OP_DLOAD_1, OP_DLOAD_2, OP_DLOAD_3, OP_ALOAD_0, OP_ALOAD_1, OP_ALOAD_2,
    OP_ALOAD_3, OP_IALOAD, OP_LALOAD, OP_FALOAD, OP_DALOAD, OP_AALOAD, OP_BALOAD, OP_CALOAD, OP_SALOAD, OP_ISTORE,
    OP_LSTORE, OP_FSTORE, OP_DSTORE, OP_ASTORE, OP_ISTORE_0, OP_ISTORE_1, OP_ISTORE_2, OP_ISTORE_3, OP_LSTORE_0,
    OP_LSTORE_1, OP_LSTORE_2, OP_LSTORE_3, OP_FSTORE_0, OP_FSTORE_1, OP_FSTORE_2, OP_FSTORE_3, OP_DSTORE_0,
    OP_DSTORE_1, OP_DSTORE_2, OP_DSTORE_3, OP_ASTORE_0, OP_ASTORE_1, OP_ASTORE_2, OP_ASTORE_3, OP_IASTORE,
    OP_LASTORE, OP_FASTORE, OP_DASTORE, OP_AASTORE, OP_BASTORE, OP_CASTORE, OP_SASTORE, OP_POP, OP_POP2, OP_DUP,
    OP_DUP_X1, OP_DUP_X2, OP_DUP2, OP_DUP2_X1, OP_DUP2_X2, OP_SWAP, OP_IADD, OP_LADD, OP_FADD, OP_DADD, OP_ISUB,
    OP_LSUB, OP_FSUB, OP_DSUB, OP_IMUL, OP_LMUL, OP_FMUL, OP_DMUL, OP_IDIV, OP_LDIV, OP_FDIV, OP_DDIV, OP_IREM,
    OP_LREM, OP_FREM, OP_DREM, OP_INEG, OP_LNEG, OP_FNEG, OP_DNEG, OP_ISHL, OP_LSHL, OP_ISHR, OP_LSHR, OP_IUSHR,
    OP_LUSHR, OP_IAND, OP_LAND, OP_IOR, OP_LOR, OP_IXOR, OP_LXOR, OP_IINC, OP_I2L, OP_I2F, OP_I2D, OP_L2I, OP_L2F,
    OP_L2D, OP_F2I, OP_F2L, OP_F2D, OP_D2I, OP_D2L, OP_D2F, OP_I2B, OP_I2C, OP_I2S, OP_LCMP, OP_FCMPL, OP_FCMPG,
    OP_DCMPL, OP_DCMPG, OP_IFEQ, OP_IFNE, OP_IFLT, OP_IFGE, OP_IFGT, OP_IFLE, OP_IF_ICMPEQ, OP_IF_ICMPNE,
    OP_IF_ICMPLT, OP_IF_ICMPGE, OP_IF_ICMPGT, OP_IF_ICMPLE, OP_IF_ACMPEQ, OP_IF_ACMPNE, OP_GOTO, OP_JSR, OP_RET,
    OP_TABLESWITCH, OP_LOOKUPSWITCH, OP_IRETURN, OP_LRETURN, OP_FRETURN, OP_DRETURN, OP_ARETURN, OP_RETURN,
    OP_GETSTATIC, OP_PUTSTATIC, OP_GETFIELD, OP_PUTFIELD, OP_INVOKEVIRTUAL, OP_INVOKESPECIAL, OP_INVOKESTATIC,
    OP_INVOKEINTERFACE, OP_INVOKEDYNAMIC, OP_NEW, OP_NEWARRAY, OP_ANEWARRAY, OP_ARRAYLENGTH, OP_ATHROW,
    OP_CHECKCAST, OP_INSTANCEOF, OP_MONITORENTER, OP_MONITOREXIT, OP_WIDE, OP_MULTIANEWARRAY, OP_IFNULL,
    OP_IFNONNULL, OP_GOTO_W, OP_JSR_W, OPCODE_COUNT
};
// clang-format on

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
