// Gives the tracer its roots.
#pragma once

#include "gc/tracing/frozen_heap.h"
#include "vm/roots/roots.h"

// The heap of a VM that stands still, with all its roots. If `roots` is not NULL, the Root behind each HeapRoot is
// appended to it. `scratch` is as for bulk_resize.
FrozenHeap *rooted_heap_open(Vm *vm, const char *scratch, GArray *roots, GError **error);
