// How the runtime fails.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define VM_ERROR (vm_error_quark())
GQuark vm_error_quark(void);

// All but the last are named after the Java error that an interpreter throws for them.
enum vm_error {
    VM_ERROR_OUT_OF_MEMORY,
    VM_ERROR_LINKAGE,
    VM_ERROR_CLASS_FORMAT,
    VM_ERROR_INCOMPATIBLE,
    VM_ERROR_FAILED
};

// Sets *error and returns false.
bool vm_fail(GError **error, enum vm_error code, const char *format, ...) G_GNUC_PRINTF(3, 4);
// For a broken invariant of the runtime itself.
_Noreturn void vm_abort(const char *format, ...) G_GNUC_PRINTF(1, 2);
