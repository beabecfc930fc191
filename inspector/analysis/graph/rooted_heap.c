#include "analysis/graph/rooted_heap.h"

FrozenHeap *rooted_heap_open(Vm *vm, const char *scratch, GArray *roots, GError **error) {
    return frozen_heap_open(vm, scratch, roots, error);
}
