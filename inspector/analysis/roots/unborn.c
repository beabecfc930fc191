#include "analysis/roots/unborn.h"

#include "gc/tracing/trace.h"

bool unborn_may_hide(const Vm *vm, const HeapLayout *layout, Address address) {
    const Region *region =
        !vm->target->running || layout->may_hold_unclaimed ? heap_layout_find(layout, address) : NULL;
    return region && (1U << SPACE_EDEN | layout->collector->nurseries) >> region->space & 1;
}

// Nothing refers to room that is not in use yet. So a fault is real if it lies in an object that the roots reach, and a
// missing header is real if they lead to any such place.
static bool is_excused(const FrozenHeap *heap, const Marks *marks, const HeapLayout *layout, const Fault *fault) {
    if (!unborn_may_hide(heap->vm, layout, fault->slot) || (fault->kind == FAULT_HEADER && marks->broken))
        return false;
    Position holder = view_position(&heap->view, fault->object);
    if (holder == NO_POSITION || !bit_test(marks->starts.data, holder))
        return true;
    // Only a thread inside the VM can have taken the room that follows a live object.
    return fault->kind == FAULT_HEADER && fault->slot != fault->object && layout->may_hold_unclaimed;
}

bool unborn_faults_excuse(Vm *vm, Verdict *verdict, GError **error) {
    GArray *faults = verdict->faults;
    const HeapLayout *layout = verdict->census.layout;
    bool in_doubt = false;
    for (guint i = 0; i < faults->len && !in_doubt; i++)
        in_doubt = unborn_may_hide(vm, layout, g_array_index(faults, Fault, i).slot);
    if (!in_doubt)
        return true;
    g_autoptr(FrozenHeap) heap = frozen_heap_open(vm, vm->scratch, NULL, error);
    g_auto(Marks) marks = {0};
    if (!heap || !heap_trace(heap, FOLLOW_ALL, &marks, error))
        return false;
    guint kept = 0;
    for (guint i = 0; i < faults->len; i++)
        if (!is_excused(heap, &marks, layout, &g_array_index(faults, Fault, i)))
            g_array_index(faults, Fault, kept++) = g_array_index(faults, Fault, i);
    verdict->excused = faults->len - kept;
    g_array_set_size(faults, kept);
    if (kept == 0 && !marks.broken)
        g_clear_pointer(&verdict->census.damage, g_free);
    return true;
}
