// The memory limit that a control group, of version 1 or 2, puts on a process.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t limit;       // 0 for none
    uint64_t usage;       // of every process under that limit, with their page cache
    uint64_t reclaimable; // the part of the usage that is idle page cache
} CgroupMemory;

// Of the process's group and those above it, the one with the least room; its own if none has a limit. False if no
// group's figures can be read.
bool cgroup_memory_read(pid_t pid, CgroupMemory *memory);

// The same from the text of /proc/PID/cgroup, and the folder under which the hierarchies are mounted.
bool cgroup_memory_parse(const char *membership, const char *mounts, CgroupMemory *memory);

// How many more bytes this process may take and still leave a margin to whatever shares its limit, or the machine.
uint64_t memory_room(void);
