// Which threads `threads --merge` shows as one.
#pragma once

#include "model/threads.h"

// The locks that involve several threads: one waits for the lock, and another owns it or waits too. The table maps each
// lock's Address to its owner's ThreadStack, or to NULL.
GHashTable *shared_locks_find(Stacks *stacks, const GPtrArray *threads);

// Arrays of the threads that have the same state and stack, and hold and wait for the same shared locks. Their other
// locks need only be of the same classes. C and C++ frames count if `native` is set.
GPtrArray *threads_merge(Vm *vm, Stacks *stacks, const GPtrArray *threads, GHashTable *shared_locks, bool native);
