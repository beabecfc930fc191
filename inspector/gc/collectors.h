// One reader for each collector, as Collector.read.
#pragma once

#include "gc/layout.h"

bool serial_read(Vm *vm, HeapLayout *layout, GError **error);
bool parallel_read(Vm *vm, HeapLayout *layout, GError **error);
bool g1_read(Vm *vm, HeapLayout *layout, GError **error);

// Offsets within a contiguous space.
typedef struct {
    uint64_t bottom, top, end;
} SpaceOffsets;

// The addresses of the pointers to the four spaces of a heap of two generations.
typedef struct {
    Address eden, from, to, old;
} GenerationSpaces;

// `spaces.old` may be 0, for a collector that adds its old generation itself.
void generations_add(Vm *vm, HeapLayout *layout, const SpaceOffsets *at, GenerationSpaces spaces);
