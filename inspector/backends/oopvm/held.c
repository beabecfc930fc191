#include "backends/oopvm/held.h"

#include "model/oop.h"

#include <oopvm_segment.h>

typedef struct {
    Address to, from;
} Move;

typedef struct {
    uint64_t young, old, eden, from, to, old_space, bottom, top;
} HeapOffsets;

BINDINGS(bindings) = {
    {offsetof(HeapOffsets, young), "GenCollectedHeap::_young_gen"},
    {offsetof(HeapOffsets, old), "GenCollectedHeap::_old_gen"},
    {offsetof(HeapOffsets, eden), "DefNewGeneration::_eden_space"},
    {offsetof(HeapOffsets, from), "DefNewGeneration::_from_space"},
    {offsetof(HeapOffsets, to), "DefNewGeneration::_to_space"},
    {offsetof(HeapOffsets, old_space), "TenuredGeneration::_the_space"},
    {offsetof(HeapOffsets, bottom), "ContiguousSpace::_bottom"},
    {offsetof(HeapOffsets, top), "ContiguousSpace::_top"},
    {0},
};
static const PartType heap_part = {.size = sizeof(HeapOffsets), .bindings = bindings};

void move_plan_clear(MovePlan *plan) {
    g_clear_pointer(&plan->moves, g_array_unref);
}

// 0 unless the mark word holds a forwarding pointer.
static Address forwardee_of(const Vm *vm, uint64_t raw) {
    Mark mark = mark_decode(&vm->format.mark, raw);
    return mark.state == MARK_FORWARDED ? mark.pointer : 0;
}

static void space_moves_add(Vm *vm, const HeapOffsets *at, Address space, GArray *moves) {
    Address top = read_address(vm->reader, space + at->top);
    Oop object;
    for (Address next = read_address(vm->reader, space + at->bottom); next < top && oop_read(vm, next, &object);
         next += MAX(object.size, WORD_BYTES)) {
        Move move = {forwardee_of(vm, object.mark), next};
        if (move.to)
            g_array_append_val(moves, move);
        if (object.size == 0) // the rest is missing from a truncated file
            return;
    }
}

static void plan_read(Vm *vm, MovePlan *plan) {
    Reader *reader = vm->reader;
    move_plan_clear(plan);
    *plan = (MovePlan){vm->instant.stamp.cycle_pauses, g_array_new(FALSE, FALSE, sizeof(Move))};
    const HeapOffsets *at = vm_part_or_fault(vm, &heap_part);
    if (at) {
        Address heap = read_address(reader, hotspot(vm)->at.collected_heap);
        Address young = read_address(reader, heap + at->young);
        const Address spaces[] = {read_address(reader, heap + at->old) + at->old_space, young + at->eden,
                                  young + at->from, young + at->to};
        for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
            space_moves_add(vm, at, read_address(reader, spaces[i]), plan->moves);
    }
    g_array_sort(plan->moves, compare_leading_u64);
    if (reader_has_fault(reader)) // the next attempt must not take a part of the plan for all of it
        plan->stop = 0;
}

// The references hold the new addresses, and the objects have yet to go there.
static Address origin_of(Vm *vm, MovePlan *plan, Address destination) {
    if (!plan->moves || (plan->stop != vm->instant.stamp.cycle_pauses && !reader_has_fault(vm->reader)))
        plan_read(vm, plan);
    guint index;
    return plan->moves && g_array_binary_search(plan->moves, &(Move){.to = destination}, compare_leading_u64, &index)
               ? g_array_index(plan->moves, Move, index).from
               : destination;
}

Address held_locate(Vm *vm, uint32_t phase, MovePlan *plan, Address reference) {
    Oop object;
    switch (phase) {
    case OOPVM_PHASE_ROOTS:
    case OOPVM_PHASE_CARDS: // objects have been copied, and only some references to them updated
    case OOPVM_PHASE_COPY:
    case OOPVM_PHASE_WEAK:
        return oop_probe(vm, reference, &object) ? forwardee_of(vm, object.mark) ?: reference : reference;
    case OOPVM_PHASE_ADJUST:
        return origin_of(vm, plan, reference);
    default:
        return reference;
    }
}
