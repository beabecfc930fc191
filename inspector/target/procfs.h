// What /proc says of a process.
#pragma once

#include "target/target.h"

// The content of /proc/PID/NAME, with a NUL after it; NULL with errno set. The caller frees it.
char *procfs_read(pid_t pid, const char *name, size_t *length);

// The value on the line "KEY:\t..." of /proc/PID/status, or NULL. The caller frees it.
char *procfs_status(pid_t pid, const char *key);

// 0 once the process is gone.
unsigned procfs_thread_count(pid_t pid);

// What the process has resident, swapped out or in hugetlb pages; 0 once it is gone.
uint64_t procfs_memory_bytes(pid_t pid);

// The pid_t of each thread of the process.
GArray *procfs_thread_ids(pid_t pid);

typedef struct {
    char state; // 'R', 'S', 'D'...; 0 once it is gone
    char name[16];
} ThreadStatus;

ThreadStatus procfs_thread_status(pid_t pid, pid_t id);
BlockedThread procfs_blocked_thread(pid_t pid, pid_t id);
// True if the thread has not woken since procfs_blocked_thread.
bool procfs_is_still_blocked(pid_t pid, const BlockedThread *thread);

// The name that oopscope gives the child process with which it stops a target.
#define TRACER_NAME "oopscope-tracer"

typedef enum {
    TRACER_NONE,
    TRACER_OOPSCOPE,
    TRACER_OTHER,
    TRACER_UNSEEN, // it holds the process from outside our pid namespace
} Tracer;

Tracer procfs_tracer(pid_t pid);

// True if a signal or a debugger holds the process. Another oopscope does not count, since it soon lets go.
bool procfs_is_stopped(pid_t pid);

// The process's arguments, or NULL. The caller frees them with g_strfreev.
char **procfs_arguments(pid_t pid);

// Appends the process's Mappings, whose paths go into `paths`. False with errno set.
bool procfs_mappings(pid_t pid, GArray *mappings, GStringChunk *paths);

// The pid_t of every process but this one.
GArray *procfs_pids(void);
