#include "backends/hotspot/gc/numa.h"
#include "backends/hotspot/hotspot.h"

typedef struct {
    uint64_t space_bytes, length, items;
} NumaOffsets;

BINDINGS(bindings) = {
    {offsetof(NumaOffsets, space_bytes), "sizeof MutableSpace"},
    {offsetof(NumaOffsets, length), "u4 GrowableArrayBase::_len|u4 GenericGrowableArray::_len"},
    {offsetof(NumaOffsets, items), "GrowableArray<int>::_data"},
    {0},
};
static const PartType numa_part = {.size = sizeof(NumaOffsets), .bindings = bindings};

// A MutableNUMASpace adds an array of nodes as its first member. A node has its number, and then its space.
GArray *numa_spaces_list(Vm *vm, Address eden) {
    enum { MAX_NODES = 1024 };
    GArray *spaces = g_array_new(FALSE, FALSE, sizeof(Address));
    const NumaOffsets *at = vm_part_or_fault(vm, &numa_part);
    if (!at)
        return spaces;
    Address nodes = read_address(vm->reader, eden + at->space_bytes);
    uint32_t count = read_u32(vm->reader, nodes + at->length);
    if (count == 0 || count > MAX_NODES)
        reader_fault(vm->reader, "eden does not list its NUMA nodes (-XX:+UseNUMA) in the known way");
    for (uint32_t i = 0; i < count && !reader_has_fault(vm->reader); i++) {
        Address node = read_address(vm->reader, read_address(vm->reader, nodes + at->items) + (Address)i * WORD_BYTES);
        g_array_append_vals(spaces, &(Address){read_address(vm->reader, node + WORD_BYTES)}, 1);
    }
    return spaces;
}
