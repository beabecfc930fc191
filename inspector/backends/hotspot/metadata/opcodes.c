#include "backends/hotspot/metadata/opcodes.h"

#include "base/address.h"
#include "base/bytes.h"

// clang-format off
const Opcode opcodes[OPCODE_COUNT] = {
    {"nop", OPERAND_NONE}, {"aconst_null", OPERAND_NONE}, {"iconst_m1", OPERAND_NONE}, {"iconst_0", OPERAND_NONE},
    {"iconst_1", OPERAND_NONE}, {"iconst_2", OPERAND_NONE}, {"iconst_3", OPERAND_NONE}, {"iconst_4", OPERAND_NONE},
    {"iconst_5", OPERAND_NONE}, {"lconst_0", OPERAND_NONE}, {"lconst_1", OPERAND_NONE}, {"fconst_0", OPERAND_NONE},
    {"fconst_1", OPERAND_NONE}, {"fconst_2", OPERAND_NONE}, {"dconst_0", OPERAND_NONE}, {"dconst_1", OPERAND_NONE},
    {"bipush", OPERAND_BYTE}, {"sipush", OPERAND_SHORT}, {"ldc", OPERAND_CONSTANT_BYTE}, {"ldc_w", OPERAND_CONSTANT},
    {"ldc2_w", OPERAND_CONSTANT}, {"iload", OPERAND_LOCAL}, {"lload", OPERAND_LOCAL}, {"fload", OPERAND_LOCAL},
    {"dload", OPERAND_LOCAL}, {"aload", OPERAND_LOCAL}, {"iload_0", OPERAND_NONE}, {"iload_1", OPERAND_NONE},
    {"iload_2", OPERAND_NONE}, {"iload_3", OPERAND_NONE}, {"lload_0", OPERAND_NONE}, {"lload_1", OPERAND_NONE},
    {"lload_2", OPERAND_NONE}, {"lload_3", OPERAND_NONE}, {"fload_0", OPERAND_NONE}, {"fload_1", OPERAND_NONE},
    {"fload_2", OPERAND_NONE}, {"fload_3", OPERAND_NONE}, {"dload_0", OPERAND_NONE}, {"dload_1", OPERAND_NONE},
    {"dload_2", OPERAND_NONE}, {"dload_3", OPERAND_NONE}, {"aload_0", OPERAND_NONE}, {"aload_1", OPERAND_NONE},
    {"aload_2", OPERAND_NONE}, {"aload_3", OPERAND_NONE}, {"iaload", OPERAND_NONE}, {"laload", OPERAND_NONE},
    {"faload", OPERAND_NONE}, {"daload", OPERAND_NONE}, {"aaload", OPERAND_NONE}, {"baload", OPERAND_NONE},
    {"caload", OPERAND_NONE}, {"saload", OPERAND_NONE}, {"istore", OPERAND_LOCAL}, {"lstore", OPERAND_LOCAL},
    {"fstore", OPERAND_LOCAL}, {"dstore", OPERAND_LOCAL}, {"astore", OPERAND_LOCAL}, {"istore_0", OPERAND_NONE},
    {"istore_1", OPERAND_NONE}, {"istore_2", OPERAND_NONE}, {"istore_3", OPERAND_NONE}, {"lstore_0", OPERAND_NONE},
    {"lstore_1", OPERAND_NONE}, {"lstore_2", OPERAND_NONE}, {"lstore_3", OPERAND_NONE}, {"fstore_0", OPERAND_NONE},
    {"fstore_1", OPERAND_NONE}, {"fstore_2", OPERAND_NONE}, {"fstore_3", OPERAND_NONE}, {"dstore_0", OPERAND_NONE},
    {"dstore_1", OPERAND_NONE}, {"dstore_2", OPERAND_NONE}, {"dstore_3", OPERAND_NONE}, {"astore_0", OPERAND_NONE},
    {"astore_1", OPERAND_NONE}, {"astore_2", OPERAND_NONE}, {"astore_3", OPERAND_NONE}, {"iastore", OPERAND_NONE},
    {"lastore", OPERAND_NONE}, {"fastore", OPERAND_NONE}, {"dastore", OPERAND_NONE}, {"aastore", OPERAND_NONE},
    {"bastore", OPERAND_NONE}, {"castore", OPERAND_NONE}, {"sastore", OPERAND_NONE}, {"pop", OPERAND_NONE},
    {"pop2", OPERAND_NONE}, {"dup", OPERAND_NONE}, {"dup_x1", OPERAND_NONE}, {"dup_x2", OPERAND_NONE},
    {"dup2", OPERAND_NONE}, {"dup2_x1", OPERAND_NONE}, {"dup2_x2", OPERAND_NONE}, {"swap", OPERAND_NONE},
    {"iadd", OPERAND_NONE}, {"ladd", OPERAND_NONE}, {"fadd", OPERAND_NONE}, {"dadd", OPERAND_NONE},
    {"isub", OPERAND_NONE}, {"lsub", OPERAND_NONE}, {"fsub", OPERAND_NONE}, {"dsub", OPERAND_NONE},
    {"imul", OPERAND_NONE}, {"lmul", OPERAND_NONE}, {"fmul", OPERAND_NONE}, {"dmul", OPERAND_NONE},
    {"idiv", OPERAND_NONE}, {"ldiv", OPERAND_NONE}, {"fdiv", OPERAND_NONE}, {"ddiv", OPERAND_NONE},
    {"irem", OPERAND_NONE}, {"lrem", OPERAND_NONE}, {"frem", OPERAND_NONE}, {"drem", OPERAND_NONE},
    {"ineg", OPERAND_NONE}, {"lneg", OPERAND_NONE}, {"fneg", OPERAND_NONE}, {"dneg", OPERAND_NONE},
    {"ishl", OPERAND_NONE}, {"lshl", OPERAND_NONE}, {"ishr", OPERAND_NONE}, {"lshr", OPERAND_NONE},
    {"iushr", OPERAND_NONE}, {"lushr", OPERAND_NONE}, {"iand", OPERAND_NONE}, {"land", OPERAND_NONE},
    {"ior", OPERAND_NONE}, {"lor", OPERAND_NONE}, {"ixor", OPERAND_NONE}, {"lxor", OPERAND_NONE},
    {"iinc", OPERAND_INCREMENT}, {"i2l", OPERAND_NONE}, {"i2f", OPERAND_NONE}, {"i2d", OPERAND_NONE},
    {"l2i", OPERAND_NONE}, {"l2f", OPERAND_NONE}, {"l2d", OPERAND_NONE}, {"f2i", OPERAND_NONE}, {"f2l", OPERAND_NONE},
    {"f2d", OPERAND_NONE}, {"d2i", OPERAND_NONE}, {"d2l", OPERAND_NONE}, {"d2f", OPERAND_NONE}, {"i2b", OPERAND_NONE},
    {"i2c", OPERAND_NONE}, {"i2s", OPERAND_NONE}, {"lcmp", OPERAND_NONE}, {"fcmpl", OPERAND_NONE},
    {"fcmpg", OPERAND_NONE}, {"dcmpl", OPERAND_NONE}, {"dcmpg", OPERAND_NONE}, {"ifeq", OPERAND_BRANCH},
    {"ifne", OPERAND_BRANCH}, {"iflt", OPERAND_BRANCH}, {"ifge", OPERAND_BRANCH}, {"ifgt", OPERAND_BRANCH},
    {"ifle", OPERAND_BRANCH}, {"if_icmpeq", OPERAND_BRANCH}, {"if_icmpne", OPERAND_BRANCH},
    {"if_icmplt", OPERAND_BRANCH}, {"if_icmpge", OPERAND_BRANCH}, {"if_icmpgt", OPERAND_BRANCH},
    {"if_icmple", OPERAND_BRANCH}, {"if_acmpeq", OPERAND_BRANCH}, {"if_acmpne", OPERAND_BRANCH},
    {"goto", OPERAND_BRANCH}, {"jsr", OPERAND_BRANCH}, {"ret", OPERAND_LOCAL}, {"tableswitch", OPERAND_TABLE_SWITCH},
    {"lookupswitch", OPERAND_LOOKUP_SWITCH}, {"ireturn", OPERAND_NONE}, {"lreturn", OPERAND_NONE},
    {"freturn", OPERAND_NONE}, {"dreturn", OPERAND_NONE}, {"areturn", OPERAND_NONE}, {"return", OPERAND_NONE},
    {"getstatic", OPERAND_FIELD}, {"putstatic", OPERAND_FIELD}, {"getfield", OPERAND_FIELD},
    {"putfield", OPERAND_FIELD}, {"invokevirtual", OPERAND_METHOD}, {"invokespecial", OPERAND_METHOD},
    {"invokestatic", OPERAND_METHOD}, {"invokeinterface", OPERAND_INTERFACE_METHOD},
    {"invokedynamic", OPERAND_CALL_SITE}, {"new", OPERAND_CLASS}, {"newarray", OPERAND_ARRAY_TYPE},
    {"anewarray", OPERAND_CLASS}, {"arraylength", OPERAND_NONE}, {"athrow", OPERAND_NONE}, {"checkcast", OPERAND_CLASS},
    {"instanceof", OPERAND_CLASS}, {"monitorenter", OPERAND_NONE}, {"monitorexit", OPERAND_NONE},
    {"wide", OPERAND_WIDE}, {"multianewarray", OPERAND_DIMENSIONS}, {"ifnull", OPERAND_BRANCH},
    {"ifnonnull", OPERAND_BRANCH}, {"goto_w", OPERAND_BRANCH_WIDE}, {"jsr_w", OPERAND_BRANCH_WIDE},
};
// clang-format on

static const uint8_t operand_bytes[] = {
    [OPERAND_LOCAL] = 1,       [OPERAND_INCREMENT] = 2,        [OPERAND_BYTE] = 1,
    [OPERAND_SHORT] = 2,       [OPERAND_ARRAY_TYPE] = 1,       [OPERAND_BRANCH] = 2,
    [OPERAND_BRANCH_WIDE] = 4, [OPERAND_CONSTANT_BYTE] = 1,    [OPERAND_CONSTANT] = 2,
    [OPERAND_CLASS] = 2,       [OPERAND_DIMENSIONS] = 3,       [OPERAND_FIELD] = 2,
    [OPERAND_METHOD] = 2,      [OPERAND_INTERFACE_METHOD] = 4, [OPERAND_CALL_SITE] = 4,
};

static uint16_t big_u16(const uint8_t *bytes) {
    return __builtin_bswap16(load_u16(bytes));
}

static uint32_t big_u32(const uint8_t *bytes) {
    return __builtin_bswap32(load_u32(bytes));
}

SwitchCase instruction_case(const Instruction *instruction, uint32_t i) {
    if (instruction->operand == OPERAND_TABLE_SWITCH)
        return (SwitchCase){(int32_t)((uint32_t)instruction->value + i),
                            instruction->bci + big_u32(instruction->cases + 4 * (size_t)i)};
    const uint8_t *pair = instruction->cases + 8 * (size_t)i;
    return (SwitchCase){(int32_t)big_u32(pair), instruction->bci + big_u32(pair + 4)};
}

static bool switch_decode(const uint8_t *code, uint32_t size, Instruction *found) {
    bool is_table = found->operand == OPERAND_TABLE_SWITCH;
    uint64_t head = align_up(found->bci + 1, 4);
    uint64_t cases = head + (is_table ? 12 : 8);
    if (cases > size)
        return false;
    found->target = found->bci + big_u32(code + head);
    found->value = (int32_t)big_u32(code + head + 4);
    int64_t count = is_table ? (int64_t)(int32_t)big_u32(code + head + 8) - found->value + 1 : found->value;
    uint64_t end = cases + (uint64_t)count * (is_table ? 4 : 8);
    if (count < 0 || end > size)
        return false;
    found->case_count = count;
    found->cases = code + cases;
    found->length = end - found->bci;
    for (uint32_t i = 0; i < found->case_count; i++)
        if (instruction_case(found, i).target >= size)
            return false;
    return found->target < size;
}

static void operands_decode(const uint8_t *bytes, Instruction *found) {
    switch (found->operand) {
    case OPERAND_NONE:
        break;
    case OPERAND_INCREMENT:
        found->value = found->wide ? (int16_t)big_u16(bytes + 2) : (int8_t)bytes[1];
        __attribute__((fallthrough));
    case OPERAND_LOCAL:
    case OPERAND_CONSTANT_BYTE:
        found->index = found->wide ? big_u16(bytes) : bytes[0];
        break;
    case OPERAND_BYTE:
    case OPERAND_ARRAY_TYPE:
        found->value = bytes[0] <= INT8_MAX ? bytes[0] : bytes[0] - 256;
        break;
    case OPERAND_SHORT:
        found->value = (int16_t)big_u16(bytes);
        break;
    case OPERAND_BRANCH:
        found->target = found->bci + (int16_t)big_u16(bytes);
        break;
    case OPERAND_BRANCH_WIDE:
        found->target = found->bci + big_u32(bytes);
        break;
    case OPERAND_DIMENSIONS:
    case OPERAND_INTERFACE_METHOD:
        found->value = bytes[2];
        __attribute__((fallthrough));
    default:
        found->index = big_u16(bytes);
    }
}

bool instruction_decode(const uint8_t *code, uint32_t size, uint32_t bci, Instruction *instruction) {
    bool wide = bci < size && code[bci] == OP_WIDE;
    uint32_t at = bci + wide;
    if (at >= size || code[at] >= OPCODE_COUNT)
        return false;
    OperandKind operand = opcodes[code[at]].operand;
    *instruction = (Instruction){.bci = bci, .opcode = code[at], .operand = operand, .wide = wide};
    if (wide && operand != OPERAND_LOCAL && operand != OPERAND_INCREMENT)
        return false;
    if (operand == OPERAND_TABLE_SWITCH || operand == OPERAND_LOOKUP_SWITCH)
        return switch_decode(code, size, instruction);
    instruction->length = (1U + operand_bytes[operand]) << wide;
    if (bci + instruction->length > size)
        return false;
    operands_decode(code + at + 1, instruction);
    return instruction->target < size;
}
