// A stop is no safepoint. This tells what the threads of a stopped target may be in the middle of.
#include "backends/hotspot/frames/x86_64.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/thread_ops.h"
#include "base/bytes.h"
#include "target/copy/image.h"
#include "target/files/core.h"

typedef struct {
    uint64_t state, in_vm, in_java;
} StateOffsets;

BINDINGS(bindings) = {
    {offsetof(StateOffsets, state), "u4 JavaThread::_thread_state"},
    {offsetof(StateOffsets, in_vm), "_thread_in_vm"},
    {offsetof(StateOffsets, in_java), "_thread_in_Java"},
    {0},
};
static const PartType state_part = {.size = sizeof(StateOffsets), .bindings = bindings};

// A call that cannot reach a safepoint leaves the thread's state as it is.
static bool is_in_leaf_call(const Target *target, Span stack) {
    for (guint i = 0; i < target->threads->len; i++) {
        const Registers *registers = &g_array_index(target->threads, NativeThread, i).registers;
        const Mapping *code =
            span_contains(stack, registers->sp) ? mappings_find(target->mappings, registers->pc) : NULL;
        if (code)
            return mapping_belongs_to_vm(code);
    }
    return false;
}

bool hotspot_thread_is_inside_vm(Vm *vm) {
    const StateOffsets *at = vm_part(vm, &state_part, NULL);
    g_autoptr(GArray) threads = threads_list(vm);
    for (guint i = 0; at && i < threads->len; i++) {
        Address thread = g_array_index(threads, Address, i);
        uint32_t state = read_u32(vm->reader, thread + at->state);
        if (state == at->in_vm || (state == at->in_java && is_in_leaf_call(vm->target, thread_stack(vm, thread))))
            return true;
    }
    return false;
}

enum { LONGEST_SEQUENCE = 192, LOAD_BYTES = 7 };

// The register that `mov REGISTER, [r15 + offset]` loads, or -1 for any other instruction.
static int loaded_register(const uint8_t *code, uint64_t offset) {
    enum { REX_WB = 0x49, REX_R = 4, MOV = 0x8b, REGISTER_BITS = 0x38, R15_BY_BYTE = 0x47, R15_BY_INT = 0x87 };
    unsigned mode = code[2] & ~REGISTER_BITS;
    bool matches = (code[0] & ~REX_R) == REX_WB && code[1] == MOV &&
                   (mode == R15_BY_BYTE ? code[3] == offset : mode == R15_BY_INT && load_u32(code + 3) == offset);
    return matches ? (code[0] & REX_R) << 1 | (code[2] & REGISTER_BITS) >> 3 : -1;
}

// The interpreter and the compilers all begin by loading the top from the thread, which they keep in r15, and run
// straight on from there.
GArray *hotspot_allocations_list(Vm *vm) {
    GArray *allocations = g_array_new(FALSE, FALSE, sizeof(Allocation));
    uint64_t offset = schema_lookup(hotspot(vm)->schema, "JavaThread::_tlab|Thread::_tlab") +
                      schema_lookup(hotspot(vm)->schema, "ThreadLocalAllocBuffer::_top");
    for (guint i = 0; i < vm->target->threads->len; i++) {
        const Registers *registers = &g_array_index(vm->target->threads, NativeThread, i).registers;
        uint8_t code[LONGEST_SEQUENCE + LOAD_BYTES] = {0};
        Allocation found;
        if (!reader_try(vm->reader, registers->general[R15] + offset, &found.tlab_top, sizeof found.tlab_top) ||
            !reader_try(vm->reader, registers->pc - LONGEST_SEQUENCE, code, LONGEST_SEQUENCE))
            continue;
        int number = -1;
        for (int at = LONGEST_SEQUENCE; number < 0 && at-- > 0;)
            number = loaded_register(code + at, offset);
        if (number < 0)
            continue;
        found.object = register_value(registers, number);
        g_array_append_val(allocations, found);
    }
    return allocations;
}
