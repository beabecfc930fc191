// Virtual threads, which the VM itself does not list.
#pragma once

#include "model/oop.h"

#define VIRTUAL_THREAD_CLASS "java.lang.VirtualThread"

// That class, or NULL if no virtual thread has ever been made.
const Klass *virtual_thread_klass(Vm *vm);

// The Address of each virtual thread that the JDK's containers know, in order. `complete` is cleared if the JDK was
// told not to track them all, so that only a walk of the heap finds the rest.
GArray *virtual_threads_list(Vm *vm, bool *complete);

// Whether that list would be complete.
bool virtual_threads_are_tracked(Vm *vm);

// The name of the unmounted virtual thread that has this id or, if that is 0, has taken a thin lock on `locked` with
// it. NULL if no container knows one. The caller frees it.
char *virtual_owner_name(Vm *vm, int64_t id, Address locked);
