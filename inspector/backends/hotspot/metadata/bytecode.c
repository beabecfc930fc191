// Undoes what HotSpot does to bytecode as it links and runs a method (interpreter/rewriter.cpp and bytecodes.hpp).
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/method.h"
#include "backends/hotspot/metadata/offsets.h"
#include "backends/hotspot/metadata/opcodes.h"
#include "backends/hotspot/metadata/rewritten.h"
#include "base/bytes.h"

static uint8_t opcode_under_breakpoint(Vm *vm, const MetadataOffsets *at, const Method *method, uint32_t bci) {
    enum { MAX_BREAKPOINTS = 1 << 20 };
    Reader *reader = vm->reader;
    Address point = metadata_pointer(vm, method->holder->address, at->klass.breakpoints);
    for (int i = 0; point && i < MAX_BREAKPOINTS; i++, point = read_address(reader, point + at->breakpoint.next))
        if (read_u32(reader, point + at->breakpoint.bci) == bci &&
            read_u16(reader, point + at->breakpoint.name) == method->name_index &&
            read_u16(reader, point + at->breakpoint.descriptor) == method->descriptor_index)
            return read_u8(reader, point + at->breakpoint.opcode);
    return OP_BREAKPOINT;
}

static uint16_t index_of_reference(Vm *vm, const Pool *pool, uint16_t reference) {
    return read_u16(vm->reader, metadata_array_item(vm, pool_reference_map(vm, pool), reference, sizeof(uint16_t)));
}

// Rewritten operands are in the machine's byte order.
static uint16_t index_restore(Vm *vm, const Pool *pool, const Instruction *instruction, uint8_t raw,
                              const uint8_t *operand) {
    switch (instruction->operand) {
    case OPERAND_CONSTANT_BYTE:
        return raw != OP_LDC ? index_of_reference(vm, pool, operand[0]) : instruction->index;
    case OPERAND_CONSTANT:
        return raw != instruction->opcode ? index_of_reference(vm, pool, load_u16(operand)) : instruction->index;
    case OPERAND_FIELD:
        return pool_index_of_cached(vm, pool, CACHE_FIELD, load_u16(operand));
    case OPERAND_METHOD:
    case OPERAND_INTERFACE_METHOD:
        return pool_index_of_cached(vm, pool, CACHE_METHOD, load_u16(operand));
    case OPERAND_CALL_SITE: {
        uint32_t site = load_u32(operand); // complemented up to JDK 21
        return pool_index_of_cached(vm, pool, CACHE_CALL_SITE, site > INT32_MAX ? ~site : site);
    }
    default:
        return instruction->index;
    }
}

static void index_store(const Instruction *instruction, uint8_t *operand) {
    if (instruction->operand != OPERAND_CONSTANT_BYTE)
        *operand++ = instruction->index >> 8;
    *operand++ = instruction->index;
    if (instruction->operand == OPERAND_CALL_SITE)
        memset(operand, 0, 2);
}

static bool tag_fits(OperandKind operand, PoolTag tag) {
    switch (operand) {
    case OPERAND_CLASS:
    case OPERAND_DIMENSIONS:
        return tag == TAG_CLASS;
    case OPERAND_FIELD:
        return tag == TAG_FIELDREF;
    case OPERAND_METHOD:
    case OPERAND_INTERFACE_METHOD:
        return tag == TAG_METHODREF || tag == TAG_INTERFACE_METHODREF;
    case OPERAND_CALL_SITE:
        return tag == TAG_INVOKE_DYNAMIC;
    default:
        return (tag >= TAG_INTEGER && tag <= TAG_STRING) || (tag >= TAG_METHOD_HANDLE && tag <= TAG_DYNAMIC);
    }
}

// Returns the instruction's length, or 0 if it is malformed.
static uint32_t instruction_restore(Vm *vm, const MetadataOffsets *at, const RewrittenOpcodes *rewritten,
                                    const Method *method, uint8_t *code, uint32_t bci) {
    uint8_t raw = code[bci] == OP_BREAKPOINT ? opcode_under_breakpoint(vm, at, method, bci) : code[bci];
    code[bci] = rewritten->standard[raw];
    Instruction instruction;
    if (!instruction_decode(code, method->code_size, bci, &instruction))
        return 0;
    if (!instruction_uses_pool(&instruction))
        return instruction.length;
    // oopvm, which flags resolved entries in the pool itself, leaves operands alone.
    if (method->pool.cache && at->pool.resolved_flags == ABSENT) {
        instruction.index = index_restore(vm, &method->pool, &instruction, raw, code + bci + 1);
        index_store(&instruction, code + bci + 1);
    }
    return tag_fits(instruction.operand, pool_tag(vm, &method->pool, instruction.index)) ? instruction.length : 0;
}

uint8_t *method_bytecode(Vm *vm, const Method *method) {
    const MetadataOffsets *at = metadata_offsets(vm);
    const RewrittenOpcodes *rewritten = rewritten_opcodes(vm);
    g_autofree uint8_t *code =
        at && rewritten && method->code_size ? read_array(vm->reader, method->code, method->code_size, 1) : NULL;
    for (uint32_t bci = 0; code && bci < method->code_size;) {
        uint32_t length = instruction_restore(vm, at, rewritten, method, code, bci);
        if (!length) {
            reader_fault(vm->reader, "%s.%s has no valid instruction at bci %u", method->holder->name, method->name,
                         bci);
            return NULL;
        }
        bci += length;
    }
    return g_steal_pointer(&code);
}
