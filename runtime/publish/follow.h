// The objects that inspectors follow. The table changes at a safepoint only.
#pragma once

#include "gc/collector.h"

struct client;

// Returns the entry's id, or 0 if the table is full.
uint32_t follow_add(const struct client *owner, oop object);
// Removes the owner's entry of that id or, for 0, all of them. False if there was none.
bool follows_remove(const struct client *owner, uint64_t id);
void follows_destroy(void);

// These two post an event if the object is followed. The first is for a thread that has just locked it.
void follows_report_lock(const struct thread *thread, oop object, enum oopvm_lock_state state);
void follows_report_hash(const struct thread *thread, oop object, uint64_t header);

void follows_before_gc(void);
void follows_after_gc(const struct collection *collection);
