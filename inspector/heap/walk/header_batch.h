// Tasks whose next header lies far from their last, as among long arrays. A system call for each header would be most
// of such a walk, so these tasks wait for each other and their headers are read in one.
#pragma once

#include "heap/walk/window.h"

enum { HEADERS_AT_ONCE = 32, MAX_WAITING_TASKS = 2 * HEADERS_AT_ONCE };

typedef struct {
    WalkTask waiting[MAX_WAITING_TASKS], ready[MAX_WAITING_TASKS]; // each span starts at the next header
    size_t waiting_count, ready_count;
    bool read_failed;
    uint8_t bytes[MAX_WAITING_TASKS][SHORTEST_READ]; // of those that are ready
} HeaderBatch;

// Takes over the rest of the window's task, from the address on, if that is far away and takes a system call to read.
// Fewer than MAX_WAITING_TASKS may be waiting.
bool header_batch_offer(HeaderBatch *batch, const Target *target, const Window *window, Address address);

// Gives the window a task whose header has been read; false if there is none. The waiting ones are read once they are
// many, or if the caller `is_idle`.
bool header_batch_take(HeaderBatch *batch, Target *target, bool is_idle, Window *window);
