// Who holds which lock and who waits for it, and the cycles among them.
#pragma once

#include "model/threads.h"

#define OWNABLE_CLASS "java.util.concurrent.locks.AbstractOwnableSynchronizer"

typedef enum {
    HOLD_MONITOR,
    HOLD_SYNCHRONIZER,   // of java.util.concurrent
    HOLD_INITIALIZATION, // of the class whose mirror the object is
    HOLD_KIND_COUNT,
} HoldKind;

typedef struct {
    Oop object;
    HoldKind kind;
    const char *mirror_of;    // where the object is a Class
    const ThreadStack *owner; // may be NULL
    char *owner_name;         // also where the owner has ended without unlocking
    GPtrArray *waiters;       // the ThreadStacks that want to acquire it
    GPtrArray *sleepers;      // those in Object.wait
    bool disputed;            // the frames of several threads name it
    bool approximate;         // see frame_monitor_is_proven
} HeldLock;

typedef struct {
    GPtrArray *locks;    // of HeldLock
    GHashTable *awaited; // ThreadStack to the HeldLock that it wants
} LockTable;

// Call it while the target stands, with the threads of that instant. `synchronizers` has the Addresses of more to look
// at than those on which a thread is parked, and `monitors` those of ObjectMonitors that no frame may list.
void lock_table_fill(LockTable *table, Vm *vm, Stacks *stacks, const GPtrArray *threads, const GArray *synchronizers,
                     const GArray *monitors);
void lock_table_clear(LockTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LockTable, lock_table_clear)

// An array of ThreadStacks for each cycle, in which each waits for the next.
GPtrArray *lock_table_cycles(const LockTable *table, const GPtrArray *threads);
