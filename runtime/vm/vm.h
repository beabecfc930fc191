// The life of the one runtime in a process.
#pragma once

#include "threads/hooks.h"
#include "vm/flag_table.h"

// Maps and publishes the segment as vm_flags say, and opens the control socket. There is no thread or class yet.
bool vm_create(const char *command_line, const struct vm_hooks *hooks, GError **error);
// Every thread must have detached. A process may also just exit: nothing is left behind.
void vm_destroy(void);
