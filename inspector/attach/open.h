// From a TARGET argument to bytes, and from bytes to a VM.
#pragma once

#include "vm/vm.h"

// TARGET is a pid, or a part of the main class or jar of one process.
Target *target_open(const char *typed, GError **error);

// Attaches to whichever kind of VM the target holds.
Vm *target_attach(Target *target, Progress *progress, GError **error);
