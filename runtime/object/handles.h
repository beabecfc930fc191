// Handles: slots outside the heap that the collector rewrites. Local ones are in threads/thread.h.
#pragma once

#include "object/object.h"

typedef void root_visitor(oop *root, void *context);

// Never collects; NULL if the metaspace is full. The caller is not in a safe region.
oop *handle_create(enum oopvm_handle_kind kind, oop object);
void handle_destroy(enum oopvm_handle_kind kind, oop *handle);
// Visits the slots that hold an object. At a safepoint only.
void handles_visit(enum oopvm_handle_kind kind, root_visitor *visit, void *context);
void handles_destroy(void);
