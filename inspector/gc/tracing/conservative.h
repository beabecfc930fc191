// Sifts the words that running threads hold, of which nothing says whether they are references.
#pragma once

#include "gc/tracing/trace.h"

// The Position of each object that only conservative roots reach directly, given the marks of all the others. NULL on
// error.
GArray *conservative_roots_sift(FrozenHeap *heap, const Marks *marks, GError **error);
