// A stop is no safepoint. This file finds the operations that the threads of a stopped target may be in the middle of.
#include "backends/hotspot/cpu.h"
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

GArray *hotspot_allocations_list(Vm *vm) {
    GArray *allocations = g_array_new(FALSE, FALSE, sizeof(Allocation));
    uint64_t offset = schema_lookup(hotspot(vm)->schema, "JavaThread::_tlab|Thread::_tlab") +
                      schema_lookup(hotspot(vm)->schema, "ThreadLocalAllocBuffer::_top");
    for (guint i = 0; i < vm->target->threads->len; i++) {
        const Registers *registers = &g_array_index(vm->target->threads, NativeThread, i).registers;
        Allocation found;
        if (hotspot_cpu(vm)->allocation_find(vm->reader, registers, offset, &found))
            g_array_append_val(allocations, found);
    }
    return allocations;
}
