#include "backends/hotspot/gc/collectors.h"

#include "backends/hotspot/gc/numa.h"
#include "backends/hotspot/hotspot.h"

typedef struct {
    uint64_t young, old, eden, from, to, old_space, numa;
    SpaceOffsets space;
} ParallelOffsets;

#define AT(member) offsetof(ParallelOffsets, member)

BINDINGS(bindings) = {
    {AT(young), "ParallelScavengeHeap::_young_gen|static ParallelScavengeHeap::_young_gen"},
    {AT(old), "ParallelScavengeHeap::_old_gen|static ParallelScavengeHeap::_old_gen"},
    {AT(eden), "PSYoungGen::_eden_space"},
    {AT(from), "PSYoungGen::_from_space"},
    {AT(to), "PSYoungGen::_to_space"},
    {AT(old_space), "PSOldGen::_object_space"},
    {AT(numa), "flag UseNUMA"},
    {AT(space.bottom), "MutableSpace::_bottom"},
    {AT(space.top), "MutableSpace::_top"},
    {AT(space.end), "MutableSpace::_end"},
    {0},
};

// The generations were static fields up to JDK 26.
static Address generation_field_locate(Vm *vm, const char *name, uint64_t place) {
    return schema_field(hotspot(vm)->schema, name)->is_static
               ? place
               : read_address(vm->reader, hotspot(vm)->at.collected_heap) + place;
}

static bool offsets_finish(Vm *vm, void *part, GError **error) {
    ParallelOffsets *at = part;
    at->young = generation_field_locate(vm, "ParallelScavengeHeap::_young_gen", at->young);
    at->old = generation_field_locate(vm, "ParallelScavengeHeap::_old_gen", at->old);
    return reader_check(vm->reader, error);
}

static const PartType parallel_part = {sizeof(ParallelOffsets), bindings, offsets_finish};

bool parallel_read(Vm *vm, HeapLayout *layout, GError **error) {
    const ParallelOffsets *at = vm_part(vm, &parallel_part, error);
    if (!at)
        return false;
    Reader *reader = vm->reader;
    Address young = read_address(reader, at->young);
    Address eden = read_address(reader, young + at->eden);
    g_autoptr(GArray) nodes = at->numa ? numa_spaces_list(vm, eden) : NULL;
    for (guint i = 0; i < (nodes ? nodes->len : 1); i++)
        space_add(vm, layout, &at->space, nodes ? g_array_index(nodes, Address, i) : eden,
                  (Region){.space = SPACE_EDEN, .kind = nodes ? "eden of a node" : "eden"});
    survivors_add(vm, layout, &at->space, read_address(reader, young + at->from), read_address(reader, young + at->to));
    space_add(vm, layout, &at->space, read_address(reader, read_address(reader, at->old) + at->old_space),
              (Region){.space = SPACE_OLD, .kind = "old"});
    return true;
}
