// The VM's performance counters, which jstat shows.
#pragma once

#include "vm/vm.h"

typedef struct {
    const char *name;
    const char *text; // NULL for a number; neither it nor the name need be valid UTF-8
    int64_t number;
    Address address; // of the value in the target
    uint8_t units;   // 1 none, 2 bytes, 3 ticks, 4 events, 5 string, 6 hertz
} PerfCounter;

typedef struct {
    GArray *counters; // of PerfCounter, as they were at the read
    char *bytes;
} PerfData;

// From the VM's memory, which also works under -XX:+PerfDisableSharedMem.
PerfData *perf_read_memory(Vm *vm, GError **error);
// From the hsperfdata file that the target has mapped, which takes no right to its memory.
PerfData *perf_read_file(Target *target, GError **error);
void perf_free(PerfData *perf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfData, perf_free)

// NULL if there is no such counter.
const PerfCounter *perf_find(const PerfData *perf, const char *name);
// The number whose name the format gives, or -1.
int64_t perf_number(const PerfData *perf, const char *name_format, ...) G_GNUC_PRINTF(2, 3);
// The text as valid UTF-8, or NULL. The caller frees it.
char *perf_text(const PerfData *perf, const char *name);
