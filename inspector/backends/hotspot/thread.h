// The VM's Java threads, each known by the address of its JavaThread.
#pragma once

#include "model/oop.h"

// The Address of each.
GArray *threads_list(Vm *vm);

// Reads the java.lang.Thread that runs there: a mounted virtual thread, unless `carrier` asks for the platform thread.
// False while a thread that is attaching has none.
bool thread_object(Vm *vm, Address thread, bool carrier, Oop *object);

// The same object, seen as a plain java.lang.Thread: a subclass may have fields of its own by the same names.
Oop thread_as_declared(Vm *vm, const Oop *object);

// The name of a java.lang.Thread, or "#ID" for one without. The caller frees it.
char *thread_object_name(Vm *vm, const Oop *object);
// The same for whatever runs on this JavaThread.
char *thread_name(Vm *vm, Address thread);

// 0 if the thread has none yet.
pid_t thread_kernel_id(Vm *vm, Address thread);

Span thread_stack(Vm *vm, Address thread);
