// The memory limit that a control group, of version 1 or 2, puts on a process.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t limit;       // at which the kernel kills, or under version 2's memory.high throttles; 0 for none
    uint64_t usage;       // of every process under that limit, with their page cache
    uint64_t reclaimable; // the part of the usage that is idle and clean page cache
    uint64_t before_kill; // what can be added, at the cost of all clean and unmapped page cache; UINT64_MAX for any
} CgroupMemory;

// Of the process's group and those above it, the one with the least left; its own if none has a limit. False if no
// group's figures can be read.
bool cgroup_memory_read(pid_t pid, CgroupMemory *memory);

// The same from the text of /proc/PID/cgroup, and the folder under which the hierarchies are mounted.
bool cgroup_memory_parse(const char *membership, const char *mounts, CgroupMemory *memory);

// The same from the result of cgroup_folders. Up to `spilled` bytes of busy or dirty page cache count as reclaimable
// too: those of our own scratch files. It allocates nothing, so the allocator may call it.
bool cgroup_memory_of(char *const *folders, bool version_1, uint64_t spilled, CgroupMemory *memory);

// Reads as much of a file as fits, and "" if there is none. It allocates nothing.
char *kernel_file_read(const char *folder, const char *name, char *text, size_t size);
// The number after the label that starts a line of such a file, or 0. The label ends with its separator.
uint64_t kernel_figure(const char *text, const char *label);
