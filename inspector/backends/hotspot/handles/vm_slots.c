// The references that HotSpot keeps in threads and in static variables.
#include "backends/hotspot/handles/internal.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/libjvm.h"
#include "backends/hotspot/lock.h"
#include "model/heap_layout.h"

static const char *const thread_fields[] = {
    "JavaThread::_threadObj",           "JavaThread::_vthread",
    "JavaThread::_jvmti_vthread",       "JavaThread::_scopedValueCache",
    "ThreadShadow::_pending_exception", "JavaThread::_exception_oop",
    "JavaThread::_vm_result",           "JavaThread::_pending_async_exception",
};

typedef struct {
    struct {
        uint64_t offset;
        bool is_handle;
    } fields[G_N_ELEMENTS(thread_fields)];
} SlotOffsets;

static bool offsets_finish(Vm *vm, void *part, GError **error) {
    SlotOffsets *at = part;
    for (size_t i = 0; i < G_N_ELEMENTS(thread_fields); i++) {
        at->fields[i].offset = schema_lookup(hotspot(vm)->schema, thread_fields[i]);
        at->fields[i].is_handle = field_is_handle(vm, thread_fields[i]);
    }
    return reader_check(vm->reader, error);
}

static const PartType slot_part = {.size = sizeof(SlotOffsets), .finish = offsets_finish};

void hotspot_list_thread_slots(Vm *vm, Address thread, GArray *slots) {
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
    for (Span left = lock_stack_slots(vm, thread); left.start < left.end; left.start += WORD_BYTES)
        g_array_append_vals(slots, &(VmSlot){"JavaThread::_lock_stack", left.start, .is_lock = true}, 1);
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
    vm_slots_of_method_types(vm, slots);
}
