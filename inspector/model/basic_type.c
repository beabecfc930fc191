#include "model/basic_type.h"

#include <string.h>

static const struct {
    const char *name;
    char letter;
    unsigned bytes;
} primitives[] = {
    [TYPE_BOOLEAN] = {"boolean", 'Z', 1}, [TYPE_CHAR] = {"char", 'C', 2}, [TYPE_FLOAT] = {"float", 'F', 4},
    [TYPE_DOUBLE] = {"double", 'D', 8},   [TYPE_BYTE] = {"byte", 'B', 1}, [TYPE_SHORT] = {"short", 'S', 2},
    [TYPE_INT] = {"int", 'I', 4},         [TYPE_LONG] = {"long", 'J', 8},
};

BasicType basic_type_of_letter(char letter) {
    BasicType type = TYPE_BOOLEAN;
    while (type < TYPE_REFERENCE && primitives[type].letter != letter)
        type++;
    return type;
}

const char *basic_type_name(BasicType type) {
    return type == TYPE_REFERENCE ? "reference" : primitives[type].name;
}

unsigned basic_type_bytes(BasicType type, unsigned reference_bytes) {
    return type == TYPE_REFERENCE ? reference_bytes : primitives[type].bytes;
}

// A hidden class's Symbol is "Outer$$Lambda+0x...", and its name "Outer$$Lambda/0x...".
static void dotted_append(GString *out, const char *internal, size_t length) {
    size_t start = out->len;
    g_string_append_len(out, internal, (gssize)length);
    for (char *slash = out->str + start; (slash = strchr(slash, '/'));)
        *slash = '.';
    char *suffix = strrchr(out->str + start, '+');
    if (suffix && g_str_has_prefix(suffix, "+0x"))
        *suffix = '/';
}

void descriptor_append_name(GString *out, const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    BasicType type = basic_type_of_letter(*element);
    if (*element == 'L')
        dotted_append(out, element + 1, strcspn(element + 1, ";"));
    else
        g_string_append(out, type != TYPE_REFERENCE ? primitives[type].name : *element == 'V' ? "void" : element);
    while (dimensions-- > 0)
        g_string_append(out, "[]");
}

void class_name_append(GString *out, const char *internal) {
    if (internal[0] == '[')
        descriptor_append_name(out, internal);
    else
        dotted_append(out, internal, strlen(internal));
}
