#include "gc/collectors.h"

typedef struct {
    uint64_t young, old, eden, from, to, old_space;
    SpaceOffsets space;
} ParallelOffsets;

#define AT(member) offsetof(ParallelOffsets, member)

static const Binding bindings[] = {
    {AT(young), "ParallelScavengeHeap::_young_gen"},
    {AT(old), "ParallelScavengeHeap::_old_gen"},
    {AT(eden), "PSYoungGen::_eden_space"},
    {AT(from), "PSYoungGen::_from_space"},
    {AT(to), "PSYoungGen::_to_space"},
    {AT(old_space), "PSOldGen::_object_space"},
    {AT(space.bottom), "MutableSpace::_bottom"},
    {AT(space.top), "MutableSpace::_top"},
    {AT(space.end), "MutableSpace::_end"},
    {0},
};
static const PartType parallel_part = {.size = sizeof(ParallelOffsets), .bindings = bindings};

bool parallel_read(Vm *vm, HeapLayout *layout, GError **error) {
    const ParallelOffsets *at = vm_part(vm, &parallel_part, error);
    if (!at)
        return false;
    Address young = read_address(vm->reader, at->young);
    Address old = read_address(vm->reader, at->old);
    generations_add(vm, layout, &at->space,
                    (GenerationSpaces){young + at->eden, young + at->from, young + at->to, old + at->old_space});
    return true;
}
