// Allocation. Objects are born zeroed, and their klass word is written last, so an inspector never sees half a header.
// A function that may collect returns NULL when memory has run out, and leaves the reason in thread->out_of_memory.
#pragma once

#include "threads/thread.h"

ALWAYS_INLINE void object_set_header_as(oop object, const struct klass *klass, bool narrow_klass) {
    object->mark = klass->prototype_header;
    if (narrow_klass)
        __atomic_store_n(&object->narrow_klass, (uintptr_t)klass >> NARROW_SHIFT, __ATOMIC_RELEASE);
    else
        __atomic_store_n(&object->klass, (struct klass *)klass, __ATOMIC_RELEASE);
}

// Zeroed memory, or NULL if the TLAB has no room.
ALWAYS_INLINE oop tlab_allocate(struct thread *thread, size_t size) {
    char *top = thread->tlab.top;
    if (G_UNLIKELY((uintptr_t)top + size > (uintptr_t)thread->tlab.end))
        return NULL;
    __atomic_store_n(&thread->tlab.top, top + size, __ATOMIC_RELAXED);
    return (oop)top;
}

// The two fast paths never collect. On NULL, make the frame walkable and call instance_new or array_new.
ALWAYS_INLINE oop instance_try_new_as(struct thread *thread, const struct klass *klass, bool narrow_klass) {
    oop object = tlab_allocate(thread, klass->layout_helper);
    if (G_LIKELY(object))
        object_set_header_as(object, klass, narrow_klass);
    return object;
}

// `length` is not negative.
ALWAYS_INLINE oop array_try_new_as(struct thread *thread, const struct klass *klass, int32_t length,
                                   bool narrow_klass) {
    oop array = tlab_allocate(thread, array_size(klass, length));
    if (G_LIKELY(array)) {
        *(int32_t *)object_field(array, header_size_as(narrow_klass)) = length;
        object_set_header_as(array, klass, narrow_klass);
    }
    return array;
}

// These may collect. Their slow path polls, so a thread that allocates reaches a safepoint within one TLAB.
oop instance_new(struct thread *thread, const struct klass *klass);
oop array_new(struct thread *thread, const struct klass *klass, int32_t length);
// A shallow copy with a fresh mark, of anything but a mirror.
oop object_clone(struct thread *thread, oop original);
// An instance of java/lang/Class that is `size` bytes long, statics included.
oop mirror_new(struct thread *thread, size_t size);

// Records that the metaspace is what ran out, and returns false.
bool metaspace_exhausted(struct thread *thread);

// Fills the rest of the TLAB, so that eden can be walked, and drops it.
void tlab_retire(struct thread *thread);
