// The objects that inspectors follow. The table changes at a safepoint only.
#pragma once

#include "object/object.h"

// Set while any object is followed, so that each entry into a lock is reported.
extern bool follows_are_active;

// `owner` only tells inspectors apart. Returns the entry's id, or 0 if the table is full.
uint32_t follow_add(const void *owner, oop object);
// Removes the owner's entry of that id or, for 0, all of them. False if there was none.
bool follows_remove(const void *owner, uint64_t id);
void follows_destroy(void);

// These two post an event if the object is followed. The first is for a thread that has just locked it.
void follows_report_lock(uint64_t thread_id, oop object, enum oopvm_lock_state state);
void follows_report_hash(uint64_t thread_id, oop object, uint64_t header);

void follows_before_gc(void);
void follows_after_gc(uint64_t thread_id, const struct oopvm_gc_event *collection, unsigned tenuring_threshold);
