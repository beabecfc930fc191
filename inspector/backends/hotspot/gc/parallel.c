#include "backends/hotspot/gc/collectors.h"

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

typedef struct {
    uint64_t space_bytes, length, items;
} NumaOffsets;

BINDINGS(numa_bindings) = {
    {offsetof(NumaOffsets, space_bytes), "sizeof MutableSpace"},
    {offsetof(NumaOffsets, length), "u4 GrowableArrayBase::_len|u4 GenericGrowableArray::_len"},
    {offsetof(NumaOffsets, items), "GrowableArray<int>::_data"},
    {0},
};
static const PartType numa_part = {.size = sizeof(NumaOffsets), .bindings = numa_bindings};

// In every JDK the first member of MutableNUMASpace (gc/parallel/mutableNUMASpace.hpp) is _lgrp_spaces, an array of
// LGRPSpace pointers. An LGRPSpace begins with _lgrp_id and _space.
static GArray *numa_spaces_list(Vm *vm, Address eden) {
    GArray *spaces = g_array_new(FALSE, FALSE, sizeof(Address));
    const NumaOffsets *at = vm_part_or_fault(vm, &numa_part);
    if (!at)
        return spaces;
    Address nodes = read_address(vm->reader, eden + at->space_bytes);
    uint32_t count = read_u32(vm->reader, nodes + at->length);
    if (count == 0 || count > MAX_NUMA_NODES)
        reader_fault(vm->reader, "eden does not list its NUMA nodes (-XX:+UseNUMA) in the known way");
    for (uint32_t i = 0; i < count && !reader_has_fault(vm->reader); i++) {
        Address node = read_address(vm->reader, read_address(vm->reader, nodes + at->items) + (Address)i * WORD_BYTES);
        g_array_append_vals(spaces, &(Address){read_address(vm->reader, node + WORD_BYTES)}, 1);
    }
    return spaces;
}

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
