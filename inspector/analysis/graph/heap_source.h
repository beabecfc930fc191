// A frozen heap as the source of a graph.
#pragma once

#include "analysis/graph/source.h"

// The heap and the numbering must outlive the source.
void heap_source_init(GraphSource *source, FrozenHeap *heap, const Numbering *numbering);
void heap_source_clear(GraphSource *source);
