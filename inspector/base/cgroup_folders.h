// Where the files of a process's control groups are, under version 1 or 2.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CGROUP_MOUNTS "/sys/fs/cgroup"

// The folders of the group and of each one above it, innermost first. `membership` is the text of /proc/PID/cgroup, and
// `mounts` the folder under which the hierarchies are mounted. Some may not exist: a container sees its own group at
// the top, whatever the path says. `version_1` is set if a hierarchy of that version has the controller.
GStrv cgroup_folders(const char *membership, const char *mounts, const char *controller, bool *version_1);

// True if the group lies outside our cgroup namespace, so that our own mounts do not show it.
bool cgroup_is_outside(const char *membership);

// The content of a group's file, or "". The caller frees it.
char *cgroup_file_read(const char *folder, const char *name);
