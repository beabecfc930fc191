// Allocation. New objects are zeroed. A function that may collect returns NULL when memory has run out, and leaves the
// reason in thread->out_of_memory.
#pragma once

#include "threads/thread.h"

// The two fast paths never collect. On NULL, make the frame walkable and call instance_new or array_new.
ALWAYS_INLINE oop instance_try_new_as(struct thread *thread, const struct klass *klass, bool narrow_klass) {
    oop object = tlab_allocate(&thread->tlab, klass->layout_helper);
    if (G_LIKELY(object))
        object_set_header_as(object, klass, narrow_klass);
    return object;
}

// `length` is not negative.
ALWAYS_INLINE oop array_try_new_as(struct thread *thread, const struct klass *klass, int32_t length,
                                   bool narrow_klass) {
    oop array = tlab_allocate(&thread->tlab, array_size(klass, length));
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
