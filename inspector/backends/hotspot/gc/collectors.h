// One reader for each collector, as Collector.read.
#pragma once

#include "model/heap_layout.h"

bool serial_read(Vm *vm, HeapLayout *layout, GError **error);
bool parallel_read(Vm *vm, HeapLayout *layout, GError **error);
bool g1_read(Vm *vm, HeapLayout *layout, GError **error);
bool cms_read(Vm *vm, HeapLayout *layout, GError **error);
bool epsilon_read(Vm *vm, HeapLayout *layout, GError **error);
bool shenandoah_read(Vm *vm, HeapLayout *layout, GError **error);
bool zgc_read(Vm *vm, HeapLayout *layout, GError **error);

// As Collector.block_start and Collector.is_steady.
Address cms_block_start(Target *target, const BlockTable *table, Address address);
bool zgc_is_steady(Vm *vm, const HeapLayout *layout);

// Offsets within a contiguous space.
typedef struct {
    uint64_t bottom, top, end;
} SpaceOffsets;

// Adds the contiguous space at this address as one region, of the given space and kind, and one range.
void space_add(Vm *vm, HeapLayout *layout, const SpaceOffsets *at, Address space, Region region);
void survivors_add(Vm *vm, HeapLayout *layout, const SpaceOffsets *at, Address from, Address to);

// Adds the young generation that Serial, ParNew and CMS have in common, and gives the address of the old one.
bool serial_young_read(Vm *vm, HeapLayout *layout, Address *old, GError **error);

// Copies structures of one size in one scattered read, which the caller frees. NULL, with a fault, if that fails.
uint8_t *records_copy(Vm *vm, const Address *records, size_t count, size_t record_bytes);

// For collectors whose spaces share the committed memory: each space's capacity is its regions, and eden also gets the
// remainder.
void capacities_share(HeapLayout *layout, uint64_t committed, bool generational);
