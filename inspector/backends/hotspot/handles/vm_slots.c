// The references that HotSpot keeps in threads and in static variables.
#include "backends/hotspot/handles/backend.h"
#include "backends/hotspot/handles/storages.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/libjvm.h"
#include "model/heap_layout.h"

static const char *const thread_fields[] = {
    "JavaThread::_threadObj",           "JavaThread::_vthread",
    "JavaThread::_jvmti_vthread",       "JavaThread::_scopedValueCache",
    "ThreadShadow::_pending_exception", "JavaThread::_exception_oop",
    "JavaThread::_vm_result",           "JavaThread::_pending_async_exception",
};

typedef struct {
    uint64_t lock_stack, lock_stack_top, lock_stack_base;
    struct {
        uint64_t offset;
        bool is_handle;
    } fields[G_N_ELEMENTS(thread_fields)];
} SlotOffsets;

BINDINGS(bindings) = {
    {offsetof(SlotOffsets, lock_stack), SINCE(21) "JavaThread::_lock_stack"},
    {offsetof(SlotOffsets, lock_stack_top), SINCE(21) "u4 LockStack::_top"},
    {offsetof(SlotOffsets, lock_stack_base), SINCE(21) "LockStack::_base[0]"},
    {0},
};

static bool offsets_finish(Vm *vm, void *part, GError **error) {
    SlotOffsets *at = part;
    for (size_t i = 0; i < G_N_ELEMENTS(thread_fields); i++) {
        at->fields[i].offset = schema_lookup(hotspot(vm)->schema, thread_fields[i]);
        at->fields[i].is_handle = field_is_handle(vm, thread_fields[i]);
    }
    return reader_check(vm->reader, error);
}

static const PartType slot_part = {sizeof(SlotOffsets), bindings, offsets_finish};

void hotspot_list_thread_slots(Vm *vm, Address thread, GArray *slots) {
    enum { MAX_LOCK_STACK = 64 };
    const SlotOffsets *at = vm_part_or_fault(vm, &slot_part);
    for (size_t i = 0; at && i < G_N_ELEMENTS(thread_fields); i++) {
        if (at->fields[i].offset == ABSENT)
            continue;
        Address field = thread + at->fields[i].offset;
        VmSlot found = {thread_fields[i], .slot = at->fields[i].is_handle ? read_address(vm->reader, field) : field,
                        .is_handle = at->fields[i].is_handle};
        if (found.slot)
            g_array_append_val(slots, found);
    }
    if (!at || !vm->format.mark.lock_stack)
        return;
    // The top is an offset from the start of the thread.
    Address top = thread + read_u32(vm->reader, thread + at->lock_stack + at->lock_stack_top);
    VmSlot lock = {"JavaThread::_lock_stack", thread + at->lock_stack + at->lock_stack_base, .is_lock = true};
    for (int i = 0; lock.slot < top && i < MAX_LOCK_STACK; i++, lock.slot += WORD_BYTES)
        g_array_append_val(slots, lock);
}

const char *exported_static_at(const Vm *vm, Address address) {
    for (guint i = 0; i < hotspot(vm)->schema->fields->len; i++) {
        const SchemaField *field = &g_array_index(hotspot(vm)->schema->fields, SchemaField, i);
        if (field->is_static && field->place == address)
            return field->name;
    }
    return NULL;
}

// Few of these variables are exported, so every word of libjvm's data that points at an object is taken for one.
void vm_slots_of_statics(Vm *vm, GArray *slots) {
    if (!jdk_trait(vm, TRAIT_OOPS_IN_STATICS))
        return;
    Span heap = heap_reserved(vm);
    Span data = libjvm_data(vm);
    size_t count = (data.end - data.start) / WORD_BYTES;
    g_autofree Address *words = read_array(vm->reader, data.start, count, WORD_BYTES);
    for (size_t i = 0; words && i < count; i++) {
        Oop object;
        if (!span_contains(heap, words[i]) || !oop_probe(vm, words[i], &object))
            continue;
        Address slot = data.start + i * WORD_BYTES;
        VmSlot found = {exported_static_at(vm, slot), .slot = slot};
        g_array_append_val(slots, found);
    }
}
