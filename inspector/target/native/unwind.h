// Unwinds C and C++ frames with libunwind, by the .eh_frame tables in the target's memory. It needs no files.
// libunwind is built for the host's CPU, so a thread of another CPU gives its top frame only.
#pragma once

#include "target/reader.h"

typedef struct Unwinder Unwinder;

// It knows the libraries in the mappings that the target has loaded.
Unwinder *unwinder_new(Target *target, Reader *reader);
void unwinder_free(Unwinder *unwinder);

// Where a walk of a stack stands: at the frame that runs `pc`.
typedef struct {
    Address pc, sp, fp;
    Address fp_slot; // where its callee has saved fp; 0 if that is not known
} Cursor;

// Appends a Cursor for the registers and for each caller. The last is the first that lies in no library, has no
// caller, or leaves `stack`, whose bytes are `copy`.
void unwinder_walk(Unwinder *unwinder, const Registers *registers, Span stack, const uint8_t *copy, GArray *frames);
