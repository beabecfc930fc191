#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

G_DEFINE_QUARK(oopvm, vm_error)

bool vm_fail(GError **error, enum vm_error code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(VM_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

void vm_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "oopvm: fatal: %s\n", message);
    abort();
}
