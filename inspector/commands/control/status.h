// Whether an oopvm is running and, if not, where it is stopped.
#pragma once

#include "commands/control/remote.h"

extern const Column status_columns[];

// An attempt that fills the result with one row.
bool status_read(Call *call, GError **error);

// Finds the oopvm_thread_info.id of the thread with that name.
bool thread_id_find(Vm *vm, const char *name, uint64_t *id, GError **error);
