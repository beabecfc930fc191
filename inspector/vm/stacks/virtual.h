// Virtual threads, which the VM itself does not list.
#pragma once

#include "vm/oop.h"

// java.lang.VirtualThread, or NULL if no virtual thread has ever been made.
const Klass *virtual_thread_klass(Vm *vm);

// The Address of each virtual thread that the JDK's thread containers know. `complete` is cleared if the JDK was told
// not to track them all, so that only a walk of the heap finds the rest.
GArray *virtual_threads_list(Vm *vm, bool *complete);
