// Stopping the world. A safepoint is held by one thread, for one job that needs the heap to itself. A pause is held by
// inspectors, and keeps every thread stopped while safepoints come and go.
#pragma once

#include "threads/thread.h"

// HotSpot's JavaThreadState.
enum { THREAD_NEW = 2, THREAD_IN_NATIVE = 4, THREAD_IN_JAVA = 8, THREAD_BLOCKED = 10 };

// Returns once no other thread runs. `thread` is the caller, or NULL if that is not attached. Either may wait for
// someone else's collection, so the caller keeps its objects in handles across both.
void safepoint_begin(struct thread *thread, enum oopvm_safepoint_reason reason);
void safepoint_end(struct thread *thread);

// Has every thread stop, without waiting for that. The reason of a pause that is on already stays, unless the new one
// is OOPVM_STOP_GC. `stopped` is called, with a lock held, once they all have.
void pause_begin(struct oopvm_stop stop, void (*stopped)(void));
void pause_end(void);
bool pause_is_on(void);
// The pause's reason is OOPVM_STOP_NONE until every thread has stopped.
struct oopvm_stop pause_state(void);

// A pause inside a safepoint. The holder of the safepoint calls pause_hold_safepoint before pause_begin and then
// pause_wait_in_safepoint, which returns on pause_release_safepoint or pause_end.
void pause_hold_safepoint(void);
void pause_wait_in_safepoint(void);
void pause_release_safepoint(void);
bool pause_is_in_safepoint(void);

// The list of threads changes only while no safepoint is reached. Adding returns a free thread area, or NULL.
struct thread *threads_add(void (*initialise)(struct thread *thread, void *context), void *context);
void threads_remove(struct thread *thread);
size_t threads_count(void);

// The bytes of the segment that each thread takes.
size_t thread_area_size(void);
// The thread whose area holds `address`.
struct thread *thread_containing(const void *address);
// Copies the frames of a thread that is stopped to where inspectors read them, unless they are there.
void thread_publish_frames(struct thread *thread);
void thread_withdraw_frames(struct thread *thread);
