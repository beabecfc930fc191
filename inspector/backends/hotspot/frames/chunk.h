// The stack inside a StackChunk.
#pragma once

#include "backends/hotspot/frames/frames.h"

typedef struct {
    Oop object;
    Span stack;
    Address top, bottom; // its frames lie between these; the arguments of the last may lie beyond
} Chunk;

// False unless the object is a StackChunk with sound bounds. It may be empty.
bool chunk_read(Vm *vm, const Oop *object, Chunk *chunk);

// Copies the stack for a walk of the frames from `sp` on. False if it cannot be read.
bool chunk_walk_begin(Stacks *stacks, const Chunk *chunk, Address sp, Walk *walk);

// True once a collection has narrowed the references in a StackChunk's frames, in place.
bool chunk_is_compressed(Vm *vm, const Oop *chunk);
