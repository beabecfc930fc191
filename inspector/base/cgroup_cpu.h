// How control groups, of version 1 or 2, limit the processor time of a process: by a quota, or by freezing it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// The smallest quota of a group and those above it.
typedef struct {
    double cpus;          // 0 for none
    int64_t period_us;    // a group that has used up its quota is throttled until the next period
    int64_t throttled_us; // so far, summed over the processors
} CpuQuota;

// From the text of /proc/PID/cgroup, and the folder under which the hierarchies are mounted. If `other` is the same
// text for a second process, only the groups that hold both count.
CpuQuota cpu_quota_parse(const char *membership, const char *other, const char *mounts);

// This process's, as it was at the first call.
CpuQuota cpu_quota_own(void);
CpuQuota cpu_quota_of(pid_t pid);
CpuQuota cpu_quota_shared_with(pid_t pid);

// How long work takes under a quota, if it keeps this many threads busy for `ms` without one.
static inline double cpu_quota_stretch_ms(CpuQuota quota, double ms, unsigned threads) {
    return quota.cpus > 0 && quota.cpus < threads ? ms * threads / quota.cpus : ms;
}

// True once the freezer has stopped every thread of the process's group, as `docker pause` does.
bool cgroup_is_frozen(pid_t pid);
