// The second pass of heap_verify: with the starts of all objects known, it reads each object again, on all processors.
// It takes its tasks, windows and shapes from the walker.
#pragma once

#include "heap/verify/verify.h"
#include "heap/walk/starts.h"
#include "model/references.h"

// Adds the suspects to verdict->faults, and counts the references. Appends the Address of each stack chunk whose frames
// it could not decode. It stops early, with success, if a collection begins.
bool heap_scan(ReferenceMaps *maps, const Starts *starts, Verdict *verdict, GArray *chunks, GError **error);

// Appends to verdict->faults, unless that is full.
void suspect_add(Verdict *verdict, Fault fault);

// The Span of each thread's stack.
GArray *stack_spans_read(Vm *vm);

// False for a mark word that no object has between collections.
bool mark_is_sound(const MarkFormat *format, const Arch *arch, uint64_t raw, const GArray *stacks);
