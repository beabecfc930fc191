#include "descriptor.h"

#include <string.h>

bool class_name_is_valid(const char *name, size_t length) {
    char previous = '/';
    for (size_t i = 0; i < length; previous = name[i++])
        if (name[i] == '.' || name[i] == ';' || name[i] == '[' || (name[i] == '/' && previous == '/'))
            return false;
    return previous != '/';
}

bool member_name_is_valid(const char *name, bool is_method) {
    if (is_method && (g_str_equal(name, "<init>") || g_str_equal(name, "<clinit>")))
        return true;
    return *name && !strpbrk(name, is_method ? ".;[/<>" : ".;[/");
}

// Like type_end, but NULL if the text does not start with a field descriptor.
static const char *valid_type_end(const char *type) {
    const char *element = type;
    while (*element == '[')
        element++;
    if (element - type > MAX_ARRAY_DIMENSIONS || !*element)
        return NULL;
    if (*element != 'L')
        return strchr("BCDFIJSZ", *element) ? element + 1 : NULL;
    const char *semicolon = strchr(element, ';');
    return semicolon && class_name_is_valid(element + 1, semicolon - element - 1) ? semicolon + 1 : NULL;
}

bool field_descriptor_is_valid(const char *descriptor) {
    const char *end = valid_type_end(descriptor);
    return end && !*end;
}

bool method_descriptor_is_valid(const char *descriptor) {
    if (*descriptor != '(')
        return false;
    unsigned slots = 0;
    const char *type = descriptor + 1;
    for (; type && *type != ')'; type = valid_type_end(type))
        slots += type_slots(type);
    return type && slots <= MAX_ARGUMENT_SLOTS && (g_str_equal(type, ")V") || field_descriptor_is_valid(type + 1));
}

bool method_signature_is_valid(const char *name, const char *descriptor) {
    if (g_str_equal(name, "<clinit>"))
        return g_str_equal(descriptor, "()V");
    return method_descriptor_is_valid(descriptor) && (*name != '<' || *descriptor_result(descriptor) == 'V');
}

const char *type_end(const char *type) {
    while (*type == '[')
        type++;
    return (*type == 'L' ? strchr(type, ';') : type) + 1;
}

char *type_class_name(const char *type) {
    size_t length = type_end(type) - type;
    return *type == 'L' ? g_strndup(type + 1, length - 2) : g_strndup(type, length);
}

char *class_name_descriptor(const char *name) {
    return *name == '[' ? g_strdup(name) : g_strconcat("L", name, ";", NULL);
}

const char *descriptor_result(const char *descriptor) {
    // A class name may hold a parenthesis, so the parameters have to be walked.
    const char *type = descriptor + 1;
    while (*type != ')')
        type = type_end(type);
    return type + 1;
}

unsigned descriptor_argument_slots(const char *descriptor) {
    unsigned slots = 0;
    for (const char *type = descriptor + 1; *type != ')'; type = type_end(type))
        slots += type_slots(type);
    return slots;
}

char *class_name_dotted(const char *name) {
    return g_strdelimit(g_strdup(name), "/", '.');
}

char *type_source_name(const char *type) {
    static const char letters[] = "BCDFIJSZV";
    static const char *const keywords[] = {"byte", "char",  "double",  "float", "int",
                                           "long", "short", "boolean", "void"};
    size_t dimensions = strspn(type, "[");
    const char *element = type + dimensions;
    GString *name = *element == 'L' ? g_string_new_len(element + 1, type_end(element) - element - 2)
                                    : g_string_new(keywords[strchr(letters, *element) - letters]);
    for (size_t i = 0; i < dimensions; i++)
        g_string_append(name, "[]");
    return g_strdelimit(g_string_free(name, false), "/", '.');
}

char *descriptor_source_parameters(const char *descriptor) {
    GString *text = g_string_new(NULL);
    for (const char *type = descriptor + 1; *type != ')'; type = type_end(type)) {
        g_autofree char *name = type_source_name(type);
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", name);
    }
    return g_string_free(text, false);
}
