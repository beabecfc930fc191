#include "base/cgroup_cpu.h"

#include "base/cgroup_folders.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *membership_read(pid_t pid) {
    g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
    return cgroup_file_read(folder, "cgroup");
}

static char *mounts_of(pid_t pid) {
    return g_strdup_printf("/proc/%d/root" CGROUP_MOUNTS, pid);
}

static int64_t throttled_us_read(const char *folder, bool version_1) {
    const char *label = version_1 ? "\nthrottled_time " : "\nthrottled_usec ";
    g_autofree char *figures = cgroup_file_read(folder, "cpu.stat");
    const char *found = strstr(figures, label);
    return found ? strtoll(found + strlen(label), NULL, 10) / (version_1 ? 1000 : 1) : 0;
}

// Version 2 has "QUOTA PERIOD" in one file, with "max" for no quota. Version 1 has two files, and -1.
static CpuQuota group_quota_read(const char *folder, bool version_1) {
    g_autofree char *limit = cgroup_file_read(folder, version_1 ? "cpu.cfs_quota_us" : "cpu.max");
    char *rest = NULL;
    int64_t quota_us = strtoll(limit, &rest, 10);
    if (quota_us <= 0)
        return (CpuQuota){0};
    g_autofree char *period = version_1 ? cgroup_file_read(folder, "cpu.cfs_period_us") : NULL;
    int64_t period_us = strtoll(period ?: rest, NULL, 10);
    if (period_us <= 0 || period_us > G_USEC_PER_SEC) // the kernel's bound
        return (CpuQuota){0};
    return (CpuQuota){(double)quota_us / (double)period_us, period_us, throttled_us_read(folder, version_1)};
}

static CpuQuota smaller_of(CpuQuota a, CpuQuota b) {
    return b.cpus > 0 && (a.cpus == 0 || b.cpus < a.cpus) ? b : a;
}

CpuQuota cpu_quota_parse(const char *membership, const char *other, const char *mounts) {
    bool version_1;
    g_auto(GStrv) others = other ? cgroup_folders(other, mounts, "cpu", &version_1) : NULL;
    g_auto(GStrv) folders = cgroup_folders(membership, mounts, "cpu", &version_1);
    CpuQuota smallest = {0};
    for (char **folder = folders; *folder; folder++)
        if (!other || (!cgroup_is_outside(other) && g_strv_contains((const char *const *)others, *folder)))
            smallest = smaller_of(smallest, group_quota_read(*folder, version_1));
    return smallest;
}

CpuQuota cpu_quota_own(void) {
    static CpuQuota own;
    static gsize known;
    if (g_once_init_enter(&known)) {
        g_autofree char *membership = membership_read(getpid());
        own = cpu_quota_parse(membership, NULL, CGROUP_MOUNTS);
        g_once_init_leave(&known, 1);
    }
    return own;
}

// From a sidecar only the process's own mounts show its group, and from the host only ours show the groups above it.
CpuQuota cpu_quota_of(pid_t pid) {
    g_autofree char *membership = membership_read(pid);
    g_autofree char *its_mounts = mounts_of(pid);
    CpuQuota inside = cpu_quota_parse(membership, NULL, its_mounts);
    return cgroup_is_outside(membership) ? inside
                                         : smaller_of(inside, cpu_quota_parse(membership, NULL, CGROUP_MOUNTS));
}

CpuQuota cpu_quota_shared_with(pid_t pid) {
    if (cpu_quota_own().cpus == 0)
        return (CpuQuota){0};
    g_autofree char *ours = membership_read(getpid());
    g_autofree char *its = membership_read(pid);
    return cpu_quota_parse(ours, its, CGROUP_MOUNTS);
}

// A group also shows as frozen when one above it is.
static bool is_frozen_under(const char *membership, const char *mounts) {
    bool version_1;
    g_auto(GStrv) folders = cgroup_folders(membership, mounts, "freezer", &version_1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *state = cgroup_file_read(*folder, version_1 ? "freezer.state" : "cgroup.events");
        if (strstr(state, version_1 ? "FROZEN" : "frozen 1"))
            return true;
    }
    return false;
}

bool cgroup_is_frozen(pid_t pid) {
    g_autofree char *membership = membership_read(pid);
    g_autofree char *its_mounts = mounts_of(pid);
    return is_frozen_under(membership, its_mounts) ||
           (!cgroup_is_outside(membership) && is_frozen_under(membership, CGROUP_MOUNTS));
}
