#include "model/lock.h"

#include "model/fields.h"
#include "model/threads.h"

enum { RESOLVE_ATTEMPTS = 20 };

// The displaced header is the first word of a BasicLock (runtime/basicLock.hpp) and of an ObjectMonitor
// (runtime/objectMonitor.hpp), in all JDKs.
Mark mark_resolve_displaced(const Vm *vm, Address object, uint64_t raw, uint64_t *displaced) {
    Mark mark = mark_decode(&vm->format.mark, raw);
    *displaced = 0;
    for (int attempts = 0; mark.age < 0 && mark.state != MARK_FORWARDED && attempts < RESOLVE_ATTEMPTS; attempts++) {
        uint64_t header = 0;
        bool read = target_read(vm->target, mark.pointer, &header, sizeof header);
        if (object)
            target_read(vm->target, object, &raw, sizeof raw);
        if (raw != mark.raw) {
            mark = mark_decode(&vm->format.mark, raw);
        } else if (read && (header & MARK_LOCK_BITS) == MARK_UNLOCKED_BITS) {
            Mark kept = mark_decode(&vm->format.mark, header);
            mark.age = kept.age;
            mark.hash = kept.hash;
            *displaced = header;
        }
    }
    return mark;
}

Mark mark_resolve(const Vm *vm, Address object, uint64_t raw) {
    uint64_t displaced;
    return mark_resolve_displaced(vm, object, raw, &displaced);
}

Lock lock_read(Vm *vm, Address object, uint64_t raw) {
    return thread_ops(vm)->read_lock(vm, object, raw);
}

void lock_clear(Lock *lock) {
    g_free(lock->owner);
}

Address synchronizer_owner(Vm *vm, const Oop *synchronizer) {
    const Field *owner = field_find(vm, synchronizer->klass, "exclusiveOwnerThread");
    return owner ? oop_load(vm, synchronizer->address + owner->offset) : 0;
}

char *mark_phrase(const Lock *lock) {
    const Mark *mark = &lock->mark;
    GString *phrase = g_string_new(mark_state_name(mark->state));
    if (lock->owner)
        g_string_append_printf(phrase, mark->state == MARK_BIASED ? " towards %s" : ", held by %s", lock->owner);
    else if (mark->state == MARK_BIASED && !mark->pointer)
        g_string_append(phrase, " towards no thread yet");
    else if (lock->monitor)
        g_string_append(phrase, ", not held");
    if (mark->age >= 0)
        g_string_append_printf(phrase, ", age %d", mark->age);
    if (mark->hash)
        g_string_append_printf(phrase, ", hash %u (0x%x)", mark->hash, mark->hash);
    else if (mark->age >= 0 || lock->displaced || mark->state == MARK_UNLOCKED)
        g_string_append(phrase, ", no hash");
    return g_string_free(phrase, FALSE);
}

Oop object_peek(Vm *vm, Address address) {
    Oop object;
    return oop_probe(vm, address, &object) ? object : (Oop){.address = address};
}

const char *mirrored_name(Vm *vm, const Oop *object) {
    const Klass *klass = object->klass && object->klass->kind == KLASS_MIRROR ? mirror_klass(vm, object) : NULL;
    return klass ? klass->name : NULL;
}
