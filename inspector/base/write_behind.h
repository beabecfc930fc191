// Dirty pages count against a memory limit. So where memory is short, whoever appends to a file waits for the disk and
// drops from the page cache what has reached it.
#pragma once

#include <stdint.h>

// All zeros is the state for a new file.
typedef struct {
    uint64_t cache_bytes; // how much of the file's end may stay in the page cache
    uint64_t dropped;     // the offset before which nothing does
    uint64_t largest;     // the size that a file on a tmpfs may reach
} WriteBehind;

// Call it after every few MiB. It does nothing for a pipe or a device. Returns 0, or the errno of a failed write-back,
// which the kernel reports only once, or ENOMEM for a file on a tmpfs that passes the memory budget.
int write_behind(WriteBehind *state, int descriptor);

// As g_strerror, for a write that may have gone through write_behind.
const char *write_failure_reason(int number);
