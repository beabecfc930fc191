// The second pass of heap_verify: with the starts of all objects known, it reads each object again, on all processors.
#pragma once

#include "heap/verify/starts.h"
#include "heap/verify/verify.h"
#include "model/references.h"

// Adds the suspects to verdict->faults, and counts the references. Appends the Address of each stack chunk whose frames
// it could not decode. It stops early, with success, if a collection begins.
bool heap_scan(ReferenceMaps *maps, const Starts *starts, Verdict *verdict, GArray *chunks, GError **error);

// The Span of each thread's stack.
GArray *stack_spans_read(Vm *vm);

// False for a mark word that no object has between collections.
bool mark_is_sound(const MarkFormat *format, const Arch *arch, uint64_t raw, const GArray *stacks);
