// Unwinds C and C++ frames with libunwind, by the .eh_frame tables in the target's memory. It needs no files.
#pragma once

#include "target/reader.h"

typedef struct Unwinder Unwinder;

// It knows the libraries in the mappings that the target has loaded.
Unwinder *unwinder_new(Target *target, Reader *reader);
void unwinder_free(Unwinder *unwinder);

typedef struct {
    Address pc, sp, fp;
} NativeFrame;

// Appends a NativeFrame for the registers and for each caller. The last is the first that lies in no library, has no
// caller, or leaves `stack`, whose bytes are `copy`.
void unwinder_walk(Unwinder *unwinder, const struct user_regs_struct *registers, Span stack, const uint8_t *copy,
                   GArray *frames);
