// The Java processes on this machine.
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    pid_t inner_pid; // what it calls itself, in a pid namespace below ours; else 0
    uid_t user;
    char *main;      // the main class or jar; "" if unknown
    char *arguments; // the program's own
    const char *vm;  // "HotSpot", "oopvm", "OpenJ9"; NULL for a `java` whose mappings we may not list
    char *version;   // NULL if unknown
} JavaProcess;

// The JavaProcesses that we can see, by pid.
GArray *java_processes(void);

// The one whose main class or jar contains the text. One that it names exactly wins over the others.
bool java_process_match(const char *text, pid_t *pid, GError **error);
