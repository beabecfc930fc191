// Inflated locks. A monitor stays with its object until that dies, or until so many are in use that the idle ones are
// deflated. Both happen at a safepoint, so a pointer to an idle monitor is good only until its thread may collect.
#pragma once

#include "threads/lock.h"

// HotSpot's ObjectMonitor.
struct monitor {
    uint64_t header;            // the object's displaced mark
    oop *object_handle, object; // weak
    struct thread *owner;
    int64_t recursions;
    struct monitor *next;
    int32_t contentions, waiters;
    struct thread *first_waiter; // those not yet notified; guarded by owning the monitor
    pthread_mutex_t entry_lock;
    pthread_cond_t entry_signal;
};

// The monitor of an object that is not biased, or NULL if the metaspace is full. Never collects.
struct monitor *monitor_inflate(struct thread *thread, oop object, enum oopvm_inflation cause);
// Call it before an inflation: deflates the idle monitors if there are many, or no memory for more. May collect;
// returns the object.
oop monitors_make_room(struct thread *thread, oop object);

// The rest expect a lock record to keep the object alive. These two may collect.
void monitor_enter(struct thread *thread, struct monitor *monitor);
enum lock_status monitor_wait(struct thread *thread, struct monitor *monitor, uint64_t nanoseconds);
void monitor_exit(struct monitor *monitor);
void monitor_notify(struct monitor *monitor, bool all);

// At a safepoint: visits each monitor's object as a weak root, and frees the monitors whose object is cleared.
void monitors_visit(root_visitor *visit, void *context);
void monitors_destroy(void);

// Takes the bias from an object, leaving it unlocked or thin-locked. May collect; returns the object.
oop bias_revoke(struct thread *thread, oop object);
