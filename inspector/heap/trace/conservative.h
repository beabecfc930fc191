// Conservative roots: words of running threads that may or may not be references. Such a word may be as old as its
// frame, and so may the fields of a dead or uninitialised object. So an object that only these words lead to counts
// only if its header is not stale (see stale_headers.h).
#pragma once

#include "heap/trace/trace.h"

// Traces from these Positions, and adds to the marks.
typedef bool TraceFrom(void *data, const GArray *positions, GError **error);

// Adds the objects that the conservative roots reach to the marks from all other roots.
bool conservative_roots_trace(FrozenHeap *heap, Marks *marks, TraceFrom *trace_from, void *data, GError **error);
