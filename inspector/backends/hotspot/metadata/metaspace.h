// Where HotSpot has reserved its metaspace, which it does not export.
#pragma once

#include "backends/hotspot/hotspot.h"

// Appends a Span for each reservation, the compressed class space's too; none if their lists cannot be found.
void metaspace_reservations(Vm *vm, GArray *spans);

// As MemoryOps.metaspace_bytes.
int64_t hotspot_metaspace_bytes(Vm *vm, Address loader_data);
