// The inspector's GError domain. A message is one line that names the cause.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define OOPSCOPE_ERROR oopscope_error_quark()
GQuark oopscope_error_quark(void);

typedef enum {
    ERROR_FAILED,
    ERROR_USAGE,       // the command line is wrong
    ERROR_DENIED,      // the kernel refuses access to the target
    ERROR_GONE,        // the target has exited
    ERROR_STARTING,    // the target may become readable in a moment
    ERROR_UNSUPPORTED, // this VM, collector or kind of target cannot answer
    ERROR_TORN,        // what was read makes no sense: it changed meanwhile, or is damaged
    ERROR_NEEDS_COPY,  // the read cannot be made on a live process, and may be repeated on a copy of it
    ERROR_CANCELLED,
    ERROR_PAUSE_LIMIT,   // it would take, or has taken, a longer pause than --max-pause allows
    ERROR_NEEDS_SCRATCH, // memory is short, and a scratch folder would help
    ERROR_NO_MEMORY,     // memory or the scratch folder is short, and the message is complete
} ErrorCode;

// Sets the error and returns false, for `return fail(error, ...)`.
#define fail(error, code, ...) (g_set_error(error, OOPSCOPE_ERROR, code, __VA_ARGS__), false)
// The same for a function that returns a pointer.
#define fail_null(error, code, ...) (g_set_error(error, OOPSCOPE_ERROR, code, __VA_ARGS__), NULL)
// The same for a function that returns a pointer.
#define fail_null(error, code, ...) (g_set_error(error, OOPSCOPE_ERROR, code, __VA_ARGS__), NULL)
// Moves an error that has been caught into the caller's, and returns false.
#define fail_with(error, failure) (g_propagate_error(error, g_steal_pointer(failure)), false)

static inline bool error_is(const GError *error, ErrorCode code) {
    return g_error_matches(error, OOPSCOPE_ERROR, (int)code);
}
