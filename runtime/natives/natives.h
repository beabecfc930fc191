// The native methods of the core classes, and what they share with the launcher.
#pragma once

#include "interp/interp.h"

// What the command line tells the running program. Set before any Java code runs.
struct program_settings {
    GHashTable *properties; // from name to value
    GPtrArray *assertions;  // of struct assertion_rule, where a later one overrides an earlier
};

// -ea or -da.
struct assertion_rule {
    bool enabled;
    char scope[]; // empty for all, "a.b.Class", or "a.b..." for a package and those within it
};

extern struct program_settings program_settings;

native_function *native_find(const char *class_name, const char *name);

oop string_array_of(struct thread *thread, const char *const *texts, int32_t count);

// Starts an OS thread that runs `body` as `thread`. Returns an errno value, and then `thread` is still the caller's.
int thread_spawn(struct thread *thread, void (*body)(struct thread *thread, void *context), void *context);

// Lets Thread.interrupt reach the main thread. Called before any other thread starts.
void thread_bind_main(struct thread *thread);

// Ends the process, whatever its other threads are doing.
_Noreturn void program_exit(int status);
