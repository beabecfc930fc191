// Finds threads by what users type: a name, a glob, "#ID" for Thread.getId(), or the kernel's id.
#pragma once

#include "model/threads.h"

// Pointers to those of the ThreadStacks that match, at least one. A name wins over the other readings.
GPtrArray *threads_match(const GPtrArray *threads, const char *typed, GError **error);

// As threads_match, but exactly one thread must match.
const ThreadStack *thread_match_one(const GPtrArray *threads, const char *typed, GError **error);

// The set of the JavaThreads that match, or that carry a virtual thread that does. It needs no capture.
GHashTable *java_threads_match(Vm *vm, const char *typed, GError **error);
