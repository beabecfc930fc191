// How much of each part of a live process's address space is in memory.
#pragma once

#include "analysis/native/areas.h"

typedef struct {
    uint64_t resident, swapped;
    uint64_t hugetlb; // the part of `resident` that is from the pool of huge pages
} Residence;

// One for each Area, and then one for what has been mapped since they were read. The caller frees it.
// `heap_file` is as in MemoryOps.
Residence *residence_read(pid_t pid, const char *heap_file, const GArray *areas, GError **error);

// Adds what one /proc/PID/smaps says to the zeroed `shares`, laid out as above. `pagemap` is the descriptor by which a
// mapping of several areas is divided among them.
void residence_parse(const char *smaps, int pagemap, const char *heap_file, const GArray *areas, Residence *shares);
