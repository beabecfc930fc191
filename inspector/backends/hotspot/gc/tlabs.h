// Thread-local allocation buffers, whose unused parts lie inside eden and hold no objects.
#pragma once

#include "model/heap_layout.h"

typedef struct {
    Address start, top, end;
} Tlab;

// The Tlab of each thread that has one, by address. NULL on error.
GArray *tlabs_list(Vm *vm, GError **error);

// Cuts the unused part of each thread's TLAB out of the layout's ranges. Call it after the layout was read: a TLAB
// that began before that is then either still a thread's or has been filled. One that a thread has taken and not
// yet claimed cannot be told, which HeapLayout.may_hold_unclaimed then warns of.
bool tlabs_exclude(Vm *vm, HeapLayout *layout, GError **error);
