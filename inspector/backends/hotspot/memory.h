// HotSpot's MemoryOps, and those of its functions that fit oopvm too.
#pragma once

#include "model/memory.h"

extern const MemoryOps hotspot_memory_ops;

bool hotspot_metadata_place(Vm *vm, Address address, bool thorough, Place *place);
bool hotspot_structure_place(PlaceLookup *lookup, Address address, bool thorough, Place *place);
void hotspot_place_cache_free(void *data);
const char *hotspot_variable_name(const Vm *vm, Address address);
Address hotspot_variable_address(const Vm *vm, const char *name);
