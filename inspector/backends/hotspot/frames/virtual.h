// Virtual threads, which the VM itself does not list.
#pragma once

#include "backends/hotspot/thread_ops.h"

// The name of the unmounted virtual thread that has this id or, if that is 0, has taken a thin lock on `locked` with
// it. NULL if no container knows one. The caller frees it.
char *virtual_owner_name(Vm *vm, int64_t id, Address locked);
