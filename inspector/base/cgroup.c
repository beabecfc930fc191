#include "base/cgroup.h"

#include "base/address.h"
#include "base/cgroup_folders.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The names of files, and of the lines of memory.stat (Documentation/admin-guide/cgroup-v1/memory.rst, cgroup-v2.rst).
typedef struct {
    const char *usage, *limit, *throttle;
    // A container that sees only its own group still finds here the least limit of those above it.
    const char *inherited_limit;
    const char *idle, *busy, *mapped, *dirty, *writeback;
} Names;

static const Names names_1 = {
    "memory.usage_in_bytes", "memory.limit_in_bytes", .inherited_limit = "hierarchical_memory_limit ",
    "total_inactive_file ",  "total_active_file ",    "total_mapped_file ",
    "total_dirty ",          "total_writeback "};
static const Names names_2 = {"memory.current", "memory.max",   "memory.high", .idle = "inactive_file ",
                              "active_file ",   "file_mapped ", "file_dirty ", "file_writeback "};

char *kernel_file_read(const char *folder, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    int file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    text[MAX(length, 0)] = '\0';
    return text;
}

uint64_t kernel_figure(const char *text, const char *label) {
    for (const char *found = text; (found = strstr(found, label)); found++)
        if (found == text || found[-1] == '\n')
            return strtoull(found + strlen(label), NULL, 10);
    return 0;
}

static uint64_t number_read(const char *folder, const char *name) {
    char text[32];
    return name ? strtoull(kernel_file_read(folder, name, text, sizeof text), NULL, 10) : 0;
}

// Version 2 spells no limit as "max", which reads as 0, and version 1 as a huge number.
static uint64_t lower_limit(uint64_t one, uint64_t other) {
    uint64_t lower = MIN(one ?: UINT64_MAX, other ?: UINT64_MAX);
    return lower >> 62 ? 0 : lower;
}

static uint64_t left_under(uint64_t limit, uint64_t held) {
    return limit ? excess(limit, held) : UINT64_MAX;
}

static uint64_t left_of(const CgroupMemory *memory) {
    return left_under(memory->limit, memory->usage - memory->reclaimable);
}

// memory.stat is slow to make, so it is left unread for an outer group without a limit.
static CgroupMemory group_read(const char *folder, const Names *names, bool is_innermost, uint64_t spilled) {
    CgroupMemory group = {.usage = number_read(folder, names->usage), .before_kill = UINT64_MAX};
    uint64_t fatal = group.usage ? lower_limit(number_read(folder, names->limit), 0) : 0;
    uint64_t throttle = group.usage ? number_read(folder, names->throttle) : 0;
    if (!group.usage || !(is_innermost || fatal || throttle))
        return group;
    char stat[4096];
    kernel_file_read(folder, "memory.stat", stat, sizeof stat);
    if (names->inherited_limit)
        fatal = lower_limit(fatal, kernel_figure(stat, names->inherited_limit));
    uint64_t idle = kernel_figure(stat, names->idle);
    uint64_t cache = MIN(idle + kernel_figure(stat, names->busy), group.usage);
    uint64_t unwritten = kernel_figure(stat, names->dirty) + kernel_figure(stat, names->writeback);
    uint64_t unmapped = excess(cache, kernel_figure(stat, names->mapped) + unwritten);
    group.limit = lower_limit(fatal, throttle);
    group.reclaimable = MIN(excess(idle, unwritten) + spilled, cache);
    group.before_kill = left_under(fatal, group.usage - MAX(unmapped, group.reclaimable));
    return group;
}

bool cgroup_memory_of(char *const *folders, bool version_1, uint64_t spilled, CgroupMemory *memory) {
    *memory = (CgroupMemory){.before_kill = UINT64_MAX};
    for (char *const *folder = folders; *folder; folder++) {
        CgroupMemory group = group_read(*folder, version_1 ? &names_1 : &names_2, !memory->usage, spilled);
        uint64_t before_kill = MIN(group.before_kill, memory->before_kill);
        if (group.usage && (!memory->usage || left_of(&group) < left_of(memory)))
            *memory = group;
        memory->before_kill = before_kill;
    }
    return memory->usage != 0;
}

bool cgroup_memory_parse(const char *membership, const char *mounts, CgroupMemory *memory) {
    bool version_1;
    g_auto(GStrv) folders = cgroup_folders(membership, mounts, "memory", &version_1);
    return cgroup_memory_of(folders, version_1, 0, memory);
}

// Through the process's own root first: from a sidecar, ours shows only our own group.
bool cgroup_memory_read(pid_t pid, CgroupMemory *memory) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid);
    g_autofree char *its_mounts = g_strdup_printf("/proc/%d/root" CGROUP_MOUNTS, pid);
    g_autofree char *membership = NULL;
    return g_file_get_contents(path, &membership, NULL, NULL) &&
           (cgroup_memory_parse(membership, its_mounts, memory) ||
            (!cgroup_is_outside(membership) && cgroup_memory_parse(membership, CGROUP_MOUNTS, memory)));
}
