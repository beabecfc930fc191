// A level of one space of the heap, such as "old>80%" or "heap>2g".
#pragma once

#include "commands/inspector.h"
#include "model/heap_layout.h"

typedef struct {
    Space space;    // SPACE_HEAP is the whole heap, also where it has generations
    double percent; // negative where the level is in bytes
    uint64_t bytes;
} Threshold;

bool threshold_parse(const char *text, Threshold *threshold, GError **error);

// Compares the threshold with what the `heap` command shows now.
bool threshold_is_passed(Inspector *inspector, const Threshold *threshold, bool *passed, GError **error);
