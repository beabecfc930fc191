// Guards a walk along a linked list in the target.
#pragma once

#include "model/vm.h"

// A ChainGuard starts zeroed.
typedef struct {
    Address landmark;
    uint64_t steps;
} ChainGuard;

// False at the null link, after a fault, or when the list runs in a circle, which is a fault. By Brent's method, a
// circle comes back to the link that was noted at the last power of two.
static inline bool chain_continues(Vm *vm, ChainGuard *guard, Address link) {
    if (link && link == guard->landmark)
        reader_fault(vm->reader, "the list that holds " ADDRESS_FORMAT " runs in a circle", link);
    if (__builtin_popcountll(++guard->steps) == 1)
        guard->landmark = link;
    return link && !reader_has_fault(vm->reader);
}
