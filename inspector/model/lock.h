// Follows a mark word to the header that a lock has displaced, and to the lock's owner.
#pragma once

#include "model/oop.h"

// Decodes the mark of the object at `object` with its age and hash from wherever they are now. It reads past every
// cache, so any thread may call it. The age is -1 only if the lock kept changing. `object` may be 0.
Mark mark_resolve(const Vm *vm, Address object, uint64_t raw);

// As mark_resolve, and sets `displaced` as in Lock.
Mark mark_resolve_displaced(const Vm *vm, Address object, uint64_t raw, uint64_t *displaced);

typedef struct {
    Mark mark;           // resolved
    uint64_t displaced;  // the header that the lock record or monitor keeps; 0 if it is in place
    Address monitor;     // 0 unless inflated
    uint64_t recursions; // of the monitor
    Address thread;      // the owner's JavaThread; 0 if there is none, or it is an unmounted virtual thread
    char *owner;         // its name, or NULL
} Lock;

// `object` is 0 for a mark word that a user pasted. The owner is then found from the word alone.
Lock lock_read(Vm *vm, Address object, uint64_t raw);
void lock_clear(Lock *lock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lock, lock_clear)

// "thin, held by main, age 3, hash 1898220577". The caller frees it.
char *mark_phrase(const Lock *lock);

// The Thread that holds a synchronizer of java.util.concurrent exclusively, or 0.
Address synchronizer_owner(Vm *vm, const Oop *synchronizer);

// Reads an object that a thread refers to. Its class is NULL if nothing is there, as in the middle of a collection.
Oop object_peek(Vm *vm, Address address);

// The name of the class that the object mirrors, if it is a java.lang.Class; else NULL.
const char *mirrored_name(Vm *vm, const Oop *object);
