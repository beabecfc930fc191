// What the files behind oopvm.h share. The public types are the internal ones under other names.
#pragma once

#include "oopvm.h"
#include "threads/thread.h"

static inline struct thread *thread_of(oopvm_thread *thread) {
    return (struct thread *)thread;
}

static inline struct klass *klass_of(oopvm_class *klass) {
    return (struct klass *)klass;
}

static inline oop resolve(oopvm_handle handle) {
    return handle ? *(oop *)handle : NULL;
}

// These three set what oopvm_error returns, and return false.
bool api_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
bool api_fail_with(const GError *error);
bool api_fail_null(void);

// A local handle; NULL for null, or if there is no memory for one.
oopvm_handle api_local(struct thread *thread, oop object);
// As api_local, for the result of an allocation, where NULL means that memory has run out.
oopvm_handle api_born(struct thread *thread, oop object);

// Defines the few classes that a heap without Java needs.
bool api_define_core_classes(struct thread *thread, GError **error);
