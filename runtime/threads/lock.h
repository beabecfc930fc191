// Object locks and identity hashes.
//
// Each entry into a lock pushes a record on the thread's own lock stack, which is a root, so frames need no space for
// monitors. To unwind a frame, call lock_release_frame. All but the two fast paths may collect.
#pragma once

#include "heap/follow.h"
#include "threads/thread.h"

enum lock_status {
    LOCK_OK,
    LOCK_NOT_OWNER,   // IllegalMonitorStateException
    LOCK_INTERRUPTED, // InterruptedException; the flag has been cleared
    LOCK_TOO_DEEP,    // StackOverflowError
    LOCK_NO_MONITOR,  // OutOfMemoryError: the lock had to be inflated, and the metaspace is full
};

// The thin lock of an unlocked object. If it returns false, nothing has changed: call lock_enter.
ALWAYS_INLINE bool lock_try_enter(struct thread *thread, oop object, const void *frame_locals) {
    struct oopvm_lock_record *record = (struct oopvm_lock_record *)thread->info.locks.end;
    uint64_t mark = mark_load(object);
    if ((mark & MARK_BIASED_MASK) != MARK_UNLOCKED || thread->info.locks.end == thread->locks_limit ||
        __atomic_load_n(&follows_are_active, __ATOMIC_RELAXED))
        return false;
    *record = (struct oopvm_lock_record){mark, (oopvm_address)object, (oopvm_address)frame_locals};
    if (!mark_replace(object, mark, (uint64_t)record))
        return false;
    thread->info.locks.end += sizeof *record;
    return true;
}

// Undoes the innermost entry, if it is thin or nested. If it returns false, nothing has changed: call lock_exit.
ALWAYS_INLINE bool lock_try_exit(struct thread *thread, oop object) {
    struct oopvm_lock_record *record = (struct oopvm_lock_record *)thread->info.locks.end - 1;
    if (thread->info.locks.end == thread->info.locks.start || record->object != (oopvm_address)object)
        return false;
    if (record->displaced_header && !mark_replace(object, (uint64_t)record, record->displaced_header))
        return false;
    thread->info.locks.end -= sizeof *record;
    return true;
}

// `frame_locals` is oopvm_frame.locals of the frame that locks, or NULL.
enum lock_status lock_enter(struct thread *thread, oop object, const void *frame_locals);
// This and the next two never collect.
enum lock_status lock_exit(struct thread *thread, oop object);
// Releases the innermost entries as long as they are that frame's: a synchronized method's, for one.
void lock_release_frame(struct thread *thread, const void *frame_locals);
bool lock_is_held(const struct thread *thread, oop object);
// PARK_FOREVER is no limit.
enum lock_status lock_wait(struct thread *thread, oop object, uint64_t nanoseconds);
enum lock_status lock_notify(struct thread *thread, oop object, bool all);

// Computed on first use, which revokes a bias and inflates a thin lock. Never 0, unless there is no memory for a
// monitor.
int32_t object_hash(struct thread *thread, oop object);
