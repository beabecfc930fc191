#include "backends/hotspot/gc/collectors.h"
#include "backends/hotspot/hotspot.h"

typedef struct {
    uint64_t pointer;
    SpaceOffsets space;
} EpsilonOffsets;

BINDINGS(bindings) = {
    {offsetof(EpsilonOffsets, pointer), "EpsilonHeap::_space"},
    {offsetof(EpsilonOffsets, space.bottom), "ContiguousSpace::_bottom"},
    {offsetof(EpsilonOffsets, space.top), "ContiguousSpace::_top"},
    {offsetof(EpsilonOffsets, space.end), "ContiguousSpace::_end"},
    {0},
};
static const PartType epsilon_part = {.size = sizeof(EpsilonOffsets), .bindings = bindings};

bool epsilon_read(Vm *vm, HeapLayout *layout, GError **error) {
    const EpsilonOffsets *at = vm_part(vm, &epsilon_part, error);
    if (!at)
        return false;
    Address heap = read_address(vm->reader, hotspot(vm)->at.collected_heap);
    space_add(vm, layout, &at->space, read_address(vm->reader, heap + at->pointer),
              (Region){.space = SPACE_HEAP, .kind = "heap"});
    return true;
}
