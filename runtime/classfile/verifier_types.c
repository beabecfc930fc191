#include "verifier_types.h"

struct type type_from_descriptor(const char *descriptor) {
    switch (*descriptor) {
    case 'F':
        return (struct type){.kind = TYPE_FLOAT};
    case 'D':
        return (struct type){.kind = TYPE_DOUBLE};
    case 'J':
        return (struct type){.kind = TYPE_LONG};
    case 'L':
    case '[':
        break;
    default:
        return (struct type){.kind = TYPE_INT};
    }
    struct type type = {.kind = TYPE_OBJECT};
    while (descriptor[type.dimensions] == '[')
        type.dimensions++;
    type.element = descriptor[type.dimensions];
    if (type.element == 'L') {
        type.name = descriptor + type.dimensions + 1;
        type.length = strchr(type.name, ';') - type.name;
    }
    return type;
}

struct type type_from_class_name(const char *name) {
    if (*name == '[')
        return type_from_descriptor(name);
    return (struct type){.kind = TYPE_OBJECT, .element = 'L', .name = name, .length = strlen(name)};
}

static bool type_is_named(struct type type, const char *name, size_t length) {
    return type.length == length && memcmp(type.name, name, length) == 0;
}

static bool object_is_assignable(const struct verifier *verifier, struct type from, struct type to) {
    static const char root[] = "java/lang/Object";
    if (to.element != 'L')
        return from.element == to.element && from.dimensions == to.dimensions;
    if (from.dimensions < to.dimensions + (from.element != 'L'))
        return false;
    bool from_array = from.dimensions > to.dimensions;
    if (!verifier->relations || type_is_named(to, root, sizeof root - 1) ||
        (!from_array && type_is_named(from, to.name, to.length)))
        return true;
    g_autofree char *from_name = from_array ? NULL : g_strndup(from.name, from.length);
    g_autofree char *to_name = g_strndup(to.name, to.length);
    return verifier->relations->is_assignable(from_name, to_name, verifier->relations->context);
}

bool type_is_assignable(const struct verifier *verifier, struct type from, struct type to) {
    if (to.kind == TYPE_OBJECT)
        return from.kind == TYPE_NULL || (from.kind == TYPE_OBJECT && object_is_assignable(verifier, from, to));
    return to.kind == TYPE_TOP || (from.kind == to.kind && from.new_bci == to.new_bci);
}
