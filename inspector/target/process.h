// A live process, read with process_vm_readv, or through /proc/PID/mem where a sandbox forbids that.
#pragma once

#include "target/target.h"

// Succeeds for any process that exists. One whose mappings may not be listed has none.
Target *process_open(pid_t pid, GError **error);

// False, with ERROR_DENIED and the remedy, if the kernel refuses us the process's memory.
bool process_check_readable(Target *target, GError **error);
