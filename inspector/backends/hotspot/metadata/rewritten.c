#include "backends/hotspot/metadata/rewritten.h"

#include "backends/hotspot/metadata/opcodes.h"

#include <string.h>

typedef struct {
    uint64_t queue, buffer, end, size, name, opcode;
} CodeletOffsets;

BINDINGS(bindings) = {
    {offsetof(CodeletOffsets, queue), "static AbstractInterpreter::_code"},
    {offsetof(CodeletOffsets, buffer), "StubQueue::_stub_buffer"},
    {offsetof(CodeletOffsets, end), "u4 StubQueue::_queue_end"},
    {offsetof(CodeletOffsets, size), "u4 InterpreterCodelet::_size"},
    {offsetof(CodeletOffsets, name), "InterpreterCodelet::_description"},
    {offsetof(CodeletOffsets, opcode), "u4 InterpreterCodelet::_bytecode"},
    {0},
};

// "fast_igetfield" and "nofast_getfield" both stand for getfield.
static uint8_t standard_by_name(const char *name, uint8_t otherwise) {
    static const struct {
        const char *suffix;
        uint8_t opcode;
    } families[] = {
        {"getfield", OP_GETFIELD},
        {"putfield", OP_PUTFIELD},
        {"aload_0", OP_ALOAD_0},
        {"access_0", OP_ALOAD_0},
        {"iload", OP_ILOAD},
        {"iload2", OP_ILOAD},
        {"icaload", OP_ILOAD},
        {"invokevfinal", OP_INVOKEVIRTUAL},
        {"invokehandle", OP_INVOKEVIRTUAL},
        {"switch", OP_LOOKUPSWITCH},
        {"aldc", OP_LDC},
        {"aldc_w", OP_LDC_W},
        {"return_register_finalizer", OP_RETURN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_has_suffix(name, families[i].suffix))
            return families[i].opcode;
    return otherwise;
}

static bool opcodes_read(Vm *vm, void *part, GError **error) {
    enum { MAX_NAME = 40, MAX_CODELETS = 4096 };
    uint8_t *standard = ((RewrittenOpcodes *)part)->standard;
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++)
        standard[opcode] = opcode;
    CodeletOffsets at;
    if (hotspot(vm)->keeps_opcodes || !vm_bind(vm, bindings, &at, error))
        return hotspot(vm)->keeps_opcodes;
    Reader *reader = vm->reader;
    Address queue = read_address(reader, at.queue);
    Address codelet = read_address(reader, queue + at.buffer);
    Address end = codelet + read_u32(reader, queue + at.end);
    for (unsigned count = 0; codelet < end && count < MAX_CODELETS; count++) {
        uint32_t opcode = read_u32(reader, codelet + at.opcode);
        if (opcode > OP_BREAKPOINT && opcode <= UINT8_MAX) {
            g_autofree char *name = read_c_string(reader, read_address(reader, codelet + at.name), MAX_NAME);
            standard[opcode] = standard_by_name(name, opcode);
        }
        codelet += read_u32(reader, codelet + at.size);
    }
    return reader_check(reader, error);
}

const RewrittenOpcodes *rewritten_opcodes(Vm *vm) {
    static const PartType part = {.size = sizeof(RewrittenOpcodes), .finish = opcodes_read};
    return vm_part_or_fault(vm, &part);
}
