// Steps through a method's descriptor. Neither function passes the end of one that is malformed.
#pragma once

#include <string.h>

// Returns the text after the type that starts here.
static inline const char *descriptor_skip(const char *type) {
    type += strspn(type, "[");
    if (*type == 'L')
        type += strcspn(type, ";");
    return *type ? type + 1 : type;
}

// The type after the parameters, one of whose class names may hold a parenthesis.
static inline const char *descriptor_result(const char *descriptor) {
    while (*descriptor && *descriptor != ')')
        descriptor = descriptor_skip(descriptor);
    return descriptor_skip(descriptor);
}
