// Making strings. Each function returns NULL when out of memory, and the first two may collect.
#pragma once

#include "object/strings.h"
#include "threads/thread.h"

// A string of zeros, for the caller to fill.
oop string_new(struct thread *thread, size_t length, uint8_t coder);
// Takes UTF-8 and modified UTF-8, from outside the heap. A byte that is neither becomes U+FFFD.
oop string_from_utf8(struct thread *thread, const char *text, size_t size);
// As string_table_add, but records why it failed.
oop string_intern(struct thread *thread, oop string);
