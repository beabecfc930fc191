#include "descriptor.h"
#include "parser.h"

#include <string.h>

enum {
    VERSION_WITH_PREVIEWS = 56,
    VERSION_WITH_SEALED_CLASSES = 61,
    PREVIEW_MINOR_VERSION = 65535,
    MAX_CODE_LENGTH = 65535
};

G_DEFINE_QUARK(class_error, class_error)

bool parser_fail(struct parser *parser, const char *format, ...) {
    if (parser->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (parser->input.overrun)
        g_set_error(&parser->error, CLASS_ERROR, CLASS_ERROR_FORMAT, "Truncated class file %s", parser->name);
    else
        g_set_error(&parser->error, CLASS_ERROR, CLASS_ERROR_FORMAT, "%s in class file %s", fault, parser->name);
    return false;
}

const char *parser_text(struct parser *parser, unsigned index, enum pool_tag tag) {
    if (class_file_tag(parser->file, index) == tag)
        return parser->file->constants[index].text;
    parser_fail(parser, "Invalid constant pool index %u", index);
    return "";
}

// Reads a count of items, each of at least `item_size` bytes. Returns 0 unless they all fit in the input.
static uint16_t read_count(struct cursor *input, size_t item_size) {
    uint16_t count = cursor_u2(input);
    struct cursor probe = *input;
    if (!cursor_take(&probe, count * item_size).overrun)
        return count;
    *input = probe;
    return 0;
}

// Reads the body of one attribute, and returns false if it does not know the name.
typedef bool attribute_reader(struct parser *parser, const char *name, struct cursor *body, void *owner);

static void read_attributes(struct parser *parser, struct cursor *input, attribute_reader *reader, void *owner) {
    for (unsigned left = read_count(input, 6); left > 0 && !parser->error; left--) {
        const char *name = parser_text(parser, cursor_u2(input), CONSTANT_UTF8);
        struct cursor body = cursor_take(input, cursor_u4(input));
        if (reader(parser, name, &body, owner) && (body.overrun || cursor_remaining(&body)))
            parser_fail(parser, "%s attribute has wrong length", name);
    }
}

static enum pool_tag initial_value_tag(const char *descriptor) {
    switch (*descriptor) {
    case 'J':
        return CONSTANT_LONG;
    case 'F':
        return CONSTANT_FLOAT;
    case 'D':
        return CONSTANT_DOUBLE;
    default:
        return type_is_reference(descriptor) ? CONSTANT_STRING : CONSTANT_INTEGER;
    }
}

static bool read_field_attribute(struct parser *parser, const char *name, struct cursor *body, void *owner) {
    struct field_info *field = owner;
    if (!g_str_equal(name, "ConstantValue") || !(field->access & ACC_STATIC))
        return false;
    field->constant_index = cursor_u2(body);
    if (class_file_tag(parser->file, field->constant_index) != initial_value_tag(field->descriptor) ||
        (type_is_reference(field->descriptor) && !g_str_equal(field->descriptor, "Ljava/lang/String;")))
        parser_fail(parser, "Inconsistent constant value type of field %s", field->name);
    return true;
}

static void read_field(struct parser *parser, struct field_info *field) {
    field->access = cursor_u2(&parser->input);
    field->name_index = cursor_u2(&parser->input);
    field->descriptor_index = cursor_u2(&parser->input);
    field->name = parser_text(parser, field->name_index, CONSTANT_UTF8);
    field->descriptor = parser_text(parser, field->descriptor_index, CONSTANT_UTF8);
    if (!member_name_is_valid(field->name, false))
        parser_fail(parser, "Illegal field name \"%s\"", field->name);
    if (!field_descriptor_is_valid(field->descriptor))
        parser_fail(parser, "Field \"%s\" has illegal signature \"%s\"", field->name, field->descriptor);
    if ((parser->file->access & ACC_INTERFACE) && !(field->access & ACC_STATIC))
        parser_fail(parser, "Illegal field modifiers 0x%X", field->access);
    read_attributes(parser, &parser->input, read_field_attribute, field);
}

static void read_lines(struct parser *parser, struct cursor *body, struct method_info *method) {
    unsigned count = read_count(body, 4);
    method->lines = g_renew(struct line_entry, method->lines, method->line_count + count);
    for (; count > 0; count--) {
        struct line_entry *line = &method->lines[method->line_count++];
        line->bci = cursor_u2(body);
        line->line = cursor_u2(body);
        if (line->bci >= method->code_length)
            parser_fail(parser, "Invalid pc %u in LineNumberTable", line->bci);
    }
}

static void read_variables(struct parser *parser, struct cursor *body, struct method_info *method) {
    unsigned count = read_count(body, 10);
    method->variables = g_renew(struct local_entry, method->variables, method->variable_count + count);
    for (; count > 0; count--) {
        struct local_entry *variable = &method->variables[method->variable_count++];
        variable->start_bci = cursor_u2(body);
        variable->length = cursor_u2(body);
        variable->name_index = cursor_u2(body);
        variable->descriptor_index = cursor_u2(body);
        variable->signature_index = 0;
        variable->slot = cursor_u2(body);
        parser_text(parser, variable->name_index, CONSTANT_UTF8);
        if (!field_descriptor_is_valid(parser_text(parser, variable->descriptor_index, CONSTANT_UTF8)) ||
            (uint32_t)variable->start_bci + variable->length > method->code_length ||
            variable->slot >= method->max_locals || method->variable_count > UINT16_MAX)
            parser_fail(parser, "Invalid entry in the LocalVariableTable of %s", method->name);
    }
}

static bool read_code_attribute(struct parser *parser, const char *name, struct cursor *body, void *owner) {
    struct method_info *method = owner;
    if (g_str_equal(name, "StackMapTable"))
        method->stack_map = cursor_take(body, cursor_remaining(body));
    else if (g_str_equal(name, "LineNumberTable"))
        read_lines(parser, body, method);
    else if (g_str_equal(name, "LocalVariableTable"))
        read_variables(parser, body, method);
    else
        return false;
    return true;
}

static void read_handlers(struct parser *parser, struct cursor *body, struct method_info *method) {
    method->handler_count = read_count(body, 8);
    method->handlers = g_new(struct handler_entry, method->handler_count);
    for (unsigned i = 0; i < method->handler_count; i++) {
        struct handler_entry *handler = &method->handlers[i];
        handler->start_bci = cursor_u2(body);
        handler->end_bci = cursor_u2(body);
        handler->handler_bci = cursor_u2(body);
        handler->catch_type_index = cursor_u2(body);
        if (handler->start_bci >= handler->end_bci || handler->end_bci > method->code_length ||
            handler->handler_bci >= method->code_length)
            parser_fail(parser, "Illegal exception table range in method %s", method->name);
        if (handler->catch_type_index)
            parser_text(parser, handler->catch_type_index, CONSTANT_CLASS);
    }
}

static bool read_method_attribute(struct parser *parser, const char *name, struct cursor *body, void *owner) {
    struct method_info *method = owner;
    if (!g_str_equal(name, "Code"))
        return false;
    if (method->code)
        return parser_fail(parser, "Multiple Code attributes in method %s", method->name);
    method->max_stack = cursor_u2(body);
    method->max_locals = cursor_u2(body);
    method->code_length = cursor_u4(body);
    struct cursor code = cursor_take(body, method->code_length);
    if (code.overrun || method->code_length == 0 || method->code_length > MAX_CODE_LENGTH)
        return parser_fail(parser, "Invalid code length %u of method %s", method->code_length, method->name);
    method->code = code.next;
    if (method->max_locals < method->argument_slots)
        return parser_fail(parser, "Arguments of method %s can't fit into locals", method->name);
    read_handlers(parser, body, method);
    read_attributes(parser, body, read_code_attribute, method);
    return true;
}

static bool method_modifiers_are_valid(const struct class_file *file, const struct method_info *method) {
    const unsigned need_a_body = ACC_PRIVATE | ACC_STATIC | ACC_FINAL | ACC_NATIVE | ACC_SYNCHRONIZED;
    if (g_str_equal(method->name, "<clinit>"))
        return method->access & ACC_STATIC;
    if (g_str_equal(method->name, "<init>"))
        return !(method->access & ((need_a_body & ~ACC_PRIVATE) | ACC_ABSTRACT)) && !(file->access & ACC_INTERFACE);
    if ((file->access & ACC_INTERFACE) && (method->access & (ACC_FINAL | ACC_NATIVE | ACC_SYNCHRONIZED)))
        return false;
    return !(method->access & ACC_ABSTRACT) || !(method->access & need_a_body);
}

static bool read_method(struct parser *parser, struct method_info *method) {
    method->access = cursor_u2(&parser->input);
    method->name_index = cursor_u2(&parser->input);
    method->descriptor_index = cursor_u2(&parser->input);
    method->name = parser_text(parser, method->name_index, CONSTANT_UTF8);
    method->descriptor = parser_text(parser, method->descriptor_index, CONSTANT_UTF8);
    if (!member_name_is_valid(method->name, true))
        return parser_fail(parser, "Illegal method name \"%s\"", method->name);
    if (!method_signature_is_valid(method->name, method->descriptor))
        return parser_fail(parser, "Method \"%s\" has illegal signature \"%s\"", method->name, method->descriptor);
    if (!method_modifiers_are_valid(parser->file, method))
        return parser_fail(parser, "Method %s has illegal modifiers 0x%X", method->name, method->access);
    if (g_str_equal(method->name, "<clinit>"))
        method->access = ACC_STATIC; // its other flags mean nothing
    method->argument_slots = descriptor_argument_slots(method->descriptor) + !(method->access & ACC_STATIC);
    if (method->argument_slots > MAX_ARGUMENT_SLOTS)
        return parser_fail(parser, "Too many arguments in the signature of method %s", method->name);
    method->max_locals = method->argument_slots; // unless it has code
    read_attributes(parser, &parser->input, read_method_attribute, method);
    if (!method->code == !(method->access & (ACC_NATIVE | ACC_ABSTRACT)))
        return parser_fail(parser, "%s Code attribute in method %s", method->code ? "Needless" : "Absent",
                           method->name);
    return true;
}

static void read_bootstraps(struct parser *parser, struct cursor *body) {
    struct class_file *file = parser->file;
    file->bootstrap_count = read_count(body, 4);
    file->bootstraps = g_new0(struct bootstrap_info, file->bootstrap_count);
    for (unsigned i = 0; i < file->bootstrap_count; i++) {
        struct bootstrap_info *bootstrap = &file->bootstraps[i];
        bootstrap->handle_index = cursor_u2(body);
        parser_text(parser, bootstrap->handle_index, CONSTANT_METHOD_HANDLE);
        bootstrap->argument_count = read_count(body, 2);
        bootstrap->arguments = g_new(uint16_t, bootstrap->argument_count);
        for (unsigned j = 0; j < bootstrap->argument_count; j++) {
            bootstrap->arguments[j] = cursor_u2(body);
            if (class_file_tag(file, bootstrap->arguments[j]) == CONSTANT_INVALID)
                parser_fail(parser, "Invalid bootstrap argument index %u", bootstrap->arguments[j]);
        }
    }
}

static void read_inner_classes(struct parser *parser, struct cursor *body) {
    struct class_file *file = parser->file;
    for (unsigned left = read_count(body, 8); left > 0; left--) {
        const char *name = parser_text(parser, cursor_u2(body), CONSTANT_CLASS);
        cursor_u2(body); // the outer class
        uint16_t inner_name = cursor_u2(body);
        uint16_t modifiers = cursor_u2(body);
        if (g_str_equal(name, file->name)) {
            file->inner_name = inner_name ? parser_text(parser, inner_name, CONSTANT_UTF8) : "";
            file->modifiers = modifiers & ~ACC_SUPER;
        }
    }
}

static void read_class_list(struct parser *parser, struct cursor *body, const char *attribute, const char ***list) {
    if (*list) {
        parser_fail(parser, "Multiple %s attributes", attribute);
        return;
    }
    unsigned count = read_count(body, 2);
    *list = g_new0(const char *, count + 1);
    for (unsigned i = 0; i < count; i++)
        (*list)[i] = parser_text(parser, cursor_u2(body), CONSTANT_CLASS);
}

static bool read_class_attribute(struct parser *parser, const char *name, struct cursor *body, void *owner) {
    struct class_file *file = owner;
    if (g_str_equal(name, "SourceFile")) {
        file->source_file_index = cursor_u2(body);
        file->source_file = parser_text(parser, file->source_file_index, CONSTANT_UTF8);
    } else if (g_str_equal(name, "NestHost")) {
        file->nest_host = parser_text(parser, cursor_u2(body), CONSTANT_CLASS);
    } else if (g_str_equal(name, "NestMembers")) {
        read_class_list(parser, body, name, &file->nest_members);
    } else if (g_str_equal(name, "PermittedSubclasses") && file->major_version >= VERSION_WITH_SEALED_CLASSES) {
        read_class_list(parser, body, name, &file->permitted_subclasses);
    } else if (g_str_equal(name, "InnerClasses")) {
        read_inner_classes(parser, body);
    } else if (g_str_equal(name, "BootstrapMethods")) {
        if (file->bootstraps)
            return parser_fail(parser, "Multiple BootstrapMethods attributes");
        read_bootstraps(parser, body);
    } else {
        return false;
    }
    return true;
}

static bool read_version(struct parser *parser) {
    struct class_file *file = parser->file;
    uint32_t magic = cursor_u4(&parser->input);
    file->minor_version = cursor_u2(&parser->input);
    file->major_version = cursor_u2(&parser->input);
    if (magic != CLASS_MAGIC || parser->input.overrun)
        return parser_fail(parser, "Incompatible magic value %u", magic);
    if (file->major_version < CLASS_VERSION_MIN || file->major_version > CLASS_VERSION_MAX)
        g_set_error(&parser->error, CLASS_ERROR, CLASS_ERROR_VERSION,
                    "%s has class file version %u.%u, and oopvm runs versions %d to %d (Java 8 to 25)", parser->name,
                    file->major_version, file->minor_version, CLASS_VERSION_MIN, CLASS_VERSION_MAX);
    else if (file->major_version >= VERSION_WITH_PREVIEWS && file->minor_version == PREVIEW_MINOR_VERSION)
        g_set_error(&parser->error, CLASS_ERROR, CLASS_ERROR_VERSION,
                    "%s was compiled with preview features, which oopvm does not run", parser->name);
    return !parser->error;
}

static const char *read_class_name(struct parser *parser, unsigned index) {
    const char *name = parser_text(parser, index, CONSTANT_CLASS);
    if (*name == '[')
        parser_fail(parser, "Array type %s where a class is needed", name);
    return name;
}

static bool read_hierarchy(struct parser *parser) {
    struct class_file *file = parser->file;
    file->access = cursor_u2(&parser->input);
    file->modifiers = file->access & ~ACC_SUPER;
    if ((file->access & ACC_MODULE) || ((file->access & ACC_FINAL) && (file->access & ACC_ABSTRACT)) ||
        ((file->access & ACC_INTERFACE) && !(file->access & ACC_ABSTRACT)))
        return parser_fail(parser, "Illegal class modifiers 0x%X", file->access);
    file->this_index = cursor_u2(&parser->input);
    file->name = file->nest_host = read_class_name(parser, file->this_index);
    unsigned super_index = cursor_u2(&parser->input);
    if (!g_str_equal(file->name, "java/lang/Object"))
        file->super_name = read_class_name(parser, super_index);
    if ((file->access & ACC_INTERFACE) && g_strcmp0(file->super_name, "java/lang/Object") != 0)
        return parser_fail(parser, "Interfaces must have java.lang.Object as superclass");
    file->interface_count = read_count(&parser->input, 2);
    file->interfaces = g_new(const char *, file->interface_count);
    for (unsigned i = 0; i < file->interface_count; i++)
        file->interfaces[i] = read_class_name(parser, cursor_u2(&parser->input));
    return !parser->error;
}

static guint member_hash(const void *key) {
    const struct member_reference *member = key;
    return g_str_hash(member->name) * 31 + g_str_hash(member->descriptor);
}

static gboolean member_equal(const void *key, const void *other_key) {
    const struct member_reference *member = key, *other = other_key;
    return g_str_equal(member->name, other->name) && g_str_equal(member->descriptor, other->descriptor);
}

// The texts are not copied, since thousands of members may share a long one.
static void check_unique(struct parser *parser, GHashTable *seen, const char *name, const char *descriptor) {
    struct member_reference member = {.name = name, .descriptor = descriptor};
    if (!g_hash_table_add(seen, g_memdup2(&member, sizeof member)))
        parser_fail(parser, "Duplicate member \"%s\" with signature \"%s\"", name, descriptor);
}

static bool read_members(struct parser *parser) {
    struct class_file *file = parser->file;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(member_hash, member_equal, g_free, NULL);
    file->field_count = read_count(&parser->input, 8);
    file->fields = g_new0(struct field_info, file->field_count);
    for (unsigned i = 0; i < file->field_count && !parser->error; i++) {
        read_field(parser, &file->fields[i]);
        check_unique(parser, seen, file->fields[i].name, file->fields[i].descriptor);
    }
    file->method_count = read_count(&parser->input, 8);
    file->methods = g_new0(struct method_info, file->method_count);
    for (unsigned i = 0; i < file->method_count && !parser->error; i++)
        if (read_method(parser, &file->methods[i]))
            check_unique(parser, seen, file->methods[i].name, file->methods[i].descriptor);
    return !parser->error;
}

static void read_trailer(struct parser *parser) {
    struct class_file *file = parser->file;
    read_attributes(parser, &parser->input, read_class_attribute, file);
    if (parser->input.overrun || cursor_remaining(&parser->input))
        parser_fail(parser, "Extra bytes at the end");
    for (unsigned i = 1; i < file->constant_count; i++)
        if (file->constants[i].tag >= CONSTANT_DYNAMIC && file->constants[i].first >= file->bootstrap_count)
            parser_fail(parser, "Missing bootstrap method for constant pool index %u", i);
}

struct class_file *class_file_parse(GBytes *bytes, const char *name, GError **error) {
    static const uint8_t nothing[1];
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size) ?: nothing;
    g_autoptr(ClassFile) file = g_new0(struct class_file, 1);
    file->bytes = g_bytes_ref(bytes);
    struct parser parser = {.input = {data, data + size, false}, .file = file, .name = name};
    if (read_version(&parser) && parser_read_constants(&parser) && read_hierarchy(&parser) && read_members(&parser))
        read_trailer(&parser);
    if (!parser.error)
        return g_steal_pointer(&file);
    g_propagate_error(error, parser.error);
    return NULL;
}

void class_file_free(struct class_file *file) {
    for (unsigned i = 0; i < file->method_count; i++) {
        g_free(file->methods[i].handlers);
        g_free(file->methods[i].lines);
        g_free(file->methods[i].variables);
    }
    for (unsigned i = 0; i < file->bootstrap_count; i++)
        g_free(file->bootstraps[i].arguments);
    g_free(file->bootstraps);
    g_free(file->methods);
    g_free(file->fields);
    g_free(file->interfaces);
    g_free(file->nest_members);
    g_free(file->permitted_subclasses);
    g_free(file->constants);
    g_free(file->texts);
    g_bytes_unref(file->bytes);
    g_free(file);
}
