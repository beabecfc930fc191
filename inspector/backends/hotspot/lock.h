// Which thread owns a lock, for the decoder of frames.
#pragma once

#include "backends/hotspot/thread_ops.h"

typedef enum {
    NOT_OWNED,
    OWNED_OR_BIASED, // the lock is biased towards the thread, and so looks the same whether it is held or not
    OWNED,
} Ownership;

// Whether the thread that runs on this JavaThread holds the monitor of the object, if one lies at the address.
Ownership lock_ownership(Vm *vm, Address address, Address thread);

// The Address of each object on the thread's lock stack; none where the VM keeps lock records in frames instead.
GArray *lock_stack_list(Vm *vm, Address thread);
// The words that hold the thread's lock stack.
Span lock_stack_slots(Vm *vm, Address thread);
