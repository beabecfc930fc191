#include "commands/threads/capturing.h"

#include "model/heap_layout.h"
#include "model/threads.h"

void capture_estimate(Call *call, Cost *cost, bool with_unmounted) {
    cost->pause_ms = thread_ops(call->vm)->estimate_ms(call->vm);
    cost->copies = with_unmounted && heap_needs_tracing(call->vm) && !thread_ops(call->vm)->tracks_virtual(call->vm);
}

Oop object_peek(Vm *vm, Address address) {
    Oop object;
    return oop_probe(vm, address, &object) ? object : (Oop){.address = address};
}

const char *mirrored_name(Vm *vm, const Oop *object) {
    const Klass *klass = object->klass && object->klass->kind == KLASS_MIRROR ? mirror_klass(vm, object) : NULL;
    return klass ? klass->name : NULL;
}
