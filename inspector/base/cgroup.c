#include "base/cgroup.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOUNTS "/sys/fs/cgroup"

typedef struct {
    const char *mount, *limit, *usage, *idle_cache;
} Hierarchy;

static const Hierarchy version_1 = {"/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                    "\ntotal_inactive_file "};
static const Hierarchy version_2 = {"", "memory.max", "memory.current", "\ninactive_file "};

// The number that follows the label in the file, or 0.
static uint64_t number_read(const char *folder, const char *name, const char *label) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

// A line is "ID:CONTROLLERS:PATH". Where both versions are mounted, the first has the controller if it names it.
static char *group_path(const char *membership, const Hierarchy **hierarchy) {
    g_auto(GStrv) lines = g_strsplit(membership, "\n", 0);
    char *path = NULL;
    *hierarchy = &version_2;
    for (char **line = lines; *line && *hierarchy == &version_2; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", 0);
        if (g_strv_contains((const char *const *)controllers, "memory"))
            *hierarchy = &version_1;
        if (*hierarchy == &version_1 || !*parts[1]) {
            g_free(path);
            path = g_strdup(parts[2]);
        }
    }
    return path;
}

static uint64_t room_of(const CgroupMemory *memory) {
    uint64_t held = memory->usage - memory->reclaimable;
    return memory->limit ? memory->limit - MIN(held, memory->limit) : UINT64_MAX;
}

// A container sees its own group at the top of the hierarchy, whatever the path says, so the ascent ends there.
bool cgroup_memory_parse(const char *membership, const char *mounts, CgroupMemory *memory) {
    const Hierarchy *hierarchy;
    g_autofree char *path = group_path(membership, &hierarchy);
    *memory = (CgroupMemory){0};
    if (path && g_str_has_prefix(path, "/.."))
        *path = '\0';
    for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat(mounts, hierarchy->mount, path, NULL);
        CgroupMemory group = {number_read(folder, hierarchy->limit, ""), number_read(folder, hierarchy->usage, ""), 0};
        if (group.limit >> 62) // how version 1 spells "max"
            group.limit = 0;
        if (!group.usage || (memory->usage && !group.limit))
            continue;
        uint64_t idle_cache = number_read(folder, "memory.stat", hierarchy->idle_cache);
        group.reclaimable = MIN(idle_cache, group.usage);
        if (!memory->usage || room_of(&group) < room_of(memory))
            *memory = group;
    }
    return memory->usage != 0;
}

// Through the process's own root first: from a sidecar, ours shows only our own group.
bool cgroup_memory_read(pid_t pid, CgroupMemory *memory) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid);
    g_autofree char *its_mounts = g_strdup_printf("/proc/%d/root" MOUNTS, pid);
    g_autofree char *membership = NULL;
    return g_file_get_contents(path, &membership, NULL, NULL) &&
           (cgroup_memory_parse(membership, its_mounts, memory) ||
            (!strstr(membership, ":/..") && cgroup_memory_parse(membership, MOUNTS, memory)));
}

uint64_t memory_room(void) {
    enum { LEAST_MARGIN = 32 << 20 };
    uint64_t available = 1024 * number_read("/proc", "meminfo", "MemAvailable:");
    uint64_t room = available ? available - available / 10 : UINT64_MAX;
    g_autofree char *membership = NULL;
    CgroupMemory memory;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL) &&
        cgroup_memory_parse(membership, MOUNTS, &memory) && memory.limit) {
        uint64_t margin = MIN(MAX(memory.limit / 10, LEAST_MARGIN), room_of(&memory));
        room = MIN(room, room_of(&memory) - margin);
    }
    return room;
}
