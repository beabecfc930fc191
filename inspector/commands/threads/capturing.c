#include "commands/threads/capturing.h"

void capture_estimate(Call *call, Cost *cost) {
    cost->pause_ms = stacks_estimate_ms(call->vm);
}

Oop object_peek(Vm *vm, Address address) {
    Oop object;
    return oop_probe(vm, address, &object) ? object : (Oop){.address = address};
}
