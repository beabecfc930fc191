// The words that running threads hold, of which nothing says whether they are references. Such a word may be as old as
// its frame, and the fields of a dead or a half-born object are no better. So nothing that only these words lead to is
// believed until it has been told from a ghost.
#pragma once

#include "heap/trace/trace.h"

// Traces from these Positions, and adds to the marks.
typedef bool TraceFrom(void *data, const GArray *positions, GError **error);

// Adds what the conservative roots reach to the marks of all the others.
bool conservative_roots_trace(FrozenHeap *heap, Marks *marks, TraceFrom *trace_from, void *data, GError **error);
