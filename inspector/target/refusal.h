// Why the kernel refuses us a process, and what to do about it.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// What the kernel's ptrace access check looks at.
typedef struct {
    pid_t pid;
    uid_t our_uid, its_uid;
    gid_t our_gid, its_gid;
    bool we_have_cap_sys_ptrace;
    bool it_has_more_capabilities;
    bool it_is_dumpable;
    int ptrace_scope; // Yama's; 0 where there is no Yama
    pid_t tracer;     // a debugger that is attached already, or 0
} AccessFacts;

// One line with the cause and the remedy. The caller frees it.
char *refusal_describe(const AccessFacts *facts);

// Gathers the facts, sets ERROR_DENIED and returns false.
bool refusal_explain(pid_t pid, GError **error);
