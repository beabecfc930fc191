// Lambdas and method references: a class that holds the captured values and forwards its interface's method.
#include "interp/bootstrap.h"

enum { FLAG_SERIALIZABLE = 1, FLAG_MARKERS = 2, FLAG_BRIDGES = 4 };

struct lambda {
    struct call_site *site;
    struct class_builder *builder;
    const char *instantiated; // the interface method's descriptor, with the type arguments put in
    enum opcode opcode;       // that calls the implementation
    enum pool_tag tag;
    struct member_reference implementation;
    char *effect; // the implementation's descriptor with its receiver as a parameter, or its new object as the result
};

static void emit_cast(struct class_builder *builder, const char *from, const char *to) {
    g_autofree char *from_name = type_class_name(from);
    g_autofree char *to_name = type_class_name(to);
    if (!g_str_equal(from_name, to_name) && !g_str_equal(to_name, "java/lang/Object"))
        emit_class(builder, OP_CHECKCAST, to_name);
}

static void emit_widening(struct class_builder *builder, char from, char to) {
    if (from == 'F' && to == 'D')
        emit_opcode(builder, OP_F2D);
    else if (from == 'J' && (to == 'F' || to == 'D'))
        emit_opcode(builder, to == 'F' ? OP_L2F : OP_L2D);
    else if (!strchr("JFD", from) && strchr("JFD", to))
        emit_opcode(builder, to == 'J' ? OP_I2L : to == 'F' ? OP_I2F : OP_I2D);
}

static void emit_boxing(struct class_builder *builder, char from, const char *to) {
    const struct box *box = box_of_type(to) ?: box_of_primitive(from);
    g_autofree char *descriptor = g_strdup_printf("(%c)L%s;", box->letter, box->class_name);
    emit_widening(builder, from, box->letter);
    emit_member(builder, OP_INVOKESTATIC, box->class_name, "valueOf", descriptor);
}

static void emit_unboxing(struct class_builder *builder, const char *from, char to) {
    const struct box *known = box_of_type(from);
    const struct box *box = known ?: box_of_primitive(to);
    // An erased result may be the box of any narrower number.
    const char *class_name = known || to == 'Z' || to == 'C' ? box->class_name : "java/lang/Number";
    const char descriptor[] = {'(', ')', box->letter, '\0'};
    if (!known)
        emit_class(builder, OP_CHECKCAST, class_name);
    emit_member(builder, OP_INVOKEVIRTUAL, class_name, box->unbox, descriptor);
    emit_widening(builder, box->letter, to);
}

// Neither type is void.
static void emit_conversion(struct class_builder *builder, const char *from, const char *to) {
    if (type_is_reference(from) && type_is_reference(to))
        emit_cast(builder, from, to);
    else if (type_is_reference(from))
        emit_unboxing(builder, from, *to);
    else if (type_is_reference(to))
        emit_boxing(builder, *from, to);
    else
        emit_widening(builder, *from, *to);
}

static char *captured_field_name(unsigned number) {
    return g_strdup_printf("arg$%u", number);
}

static void emit_captured_field(struct class_builder *builder, enum opcode opcode, unsigned number, const char *type) {
    g_autofree char *name = captured_field_name(number);
    g_autofree char *descriptor = g_strndup(type, type_end(type) - type);
    if (opcode == OP_PUTFIELD)
        class_builder_add_field(builder, ACC_PRIVATE | ACC_FINAL, name, descriptor);
    emit_member(builder, opcode, class_builder_name(builder), name, descriptor);
}

// Pushes the implementation's arguments: the captured values, then those of the interface's method.
static bool emit_arguments(const struct lambda *lambda, const char *descriptor) {
    struct class_builder *builder = lambda->builder;
    const char *wanted = lambda->effect + 1;
    unsigned number = 1;
    for (const char *type = lambda->site->descriptor + 1; *type != ')';
         type = type_end(type), wanted = type_end(wanted)) {
        if (*wanted == ')')
            return false;
        emit_load(builder, OBJECT_TYPE, 0);
        emit_captured_field(builder, OP_GETFIELD, number++, type);
    }
    const char *actual = lambda->instantiated + 1;
    unsigned local = 1;
    for (const char *type = descriptor + 1; *type != ')'; local += type_slots(type), type = type_end(type)) {
        if (*wanted == ')' || *actual == ')')
            return false;
        emit_load(builder, type, local);
        emit_conversion(builder, type, actual);
        emit_conversion(builder, actual, wanted);
        actual = type_end(actual);
        wanted = type_end(wanted);
    }
    return *wanted == ')';
}

static bool add_forwarder(const struct lambda *lambda, const char *descriptor) {
    struct class_builder *builder = lambda->builder;
    if (*lambda->implementation.name == '<') {
        emit_class(builder, OP_NEW, lambda->implementation.class_name);
        emit_opcode(builder, OP_DUP);
    }
    const char *result = descriptor_result(lambda->effect);
    const char *wanted = descriptor_result(descriptor);
    if (!emit_arguments(lambda, descriptor) || (*result == 'V' && *wanted != 'V'))
        return false;
    emit_reference(builder, lambda->opcode, lambda->tag, lambda->implementation);
    if (*wanted != 'V')
        emit_conversion(builder, result, wanted);
    emit_return(builder, wanted);
    class_builder_add_method(builder, ACC_PUBLIC, lambda->site->name, descriptor,
                             descriptor_argument_slots(lambda->effect) + 4);
    return true;
}

// Adds the constructor, and the call site's method. A lambda that captures nothing has one instance.
static void add_factory(struct call_site *site) {
    struct class_builder *builder = site->builder;
    const char *name = class_builder_name(builder);
    const char *interface = descriptor_result(site->descriptor);
    g_autofree char *constructor = g_strdup_printf("%.*sV", (int)(interface - site->descriptor), site->descriptor);
    emit_load(builder, OBJECT_TYPE, 0);
    emit_member(builder, OP_INVOKESPECIAL, "java/lang/Object", "<init>", "()V");
    unsigned local = 1;
    unsigned number = 1;
    for (const char *type = constructor + 1; *type != ')'; local += type_slots(type), type = type_end(type)) {
        emit_load(builder, OBJECT_TYPE, 0);
        emit_load(builder, type, local);
        emit_captured_field(builder, OP_PUTFIELD, number++, type);
    }
    emit_return(builder, "V");
    class_builder_add_method(builder, ACC_PRIVATE, "<init>", constructor, 3);

    emit_class(builder, OP_NEW, name);
    emit_opcode(builder, OP_DUP);
    local = 0;
    for (const char *type = constructor + 1; *type != ')'; local += type_slots(type), type = type_end(type))
        emit_load(builder, type, local);
    emit_member(builder, OP_INVOKESPECIAL, name, "<init>", constructor);
    if (local == 0) {
        class_builder_add_field(builder, ACC_PRIVATE | ACC_STATIC | ACC_FINAL, "INSTANCE", interface);
        emit_member(builder, OP_PUTSTATIC, name, "INSTANCE", interface);
        emit_return(builder, "V");
        class_builder_add_method(builder, ACC_STATIC, "<clinit>", "()V", 2);
        emit_member(builder, OP_GETSTATIC, name, "INSTANCE", interface);
    }
    emit_return(builder, interface);
    call_site_finish(site, local + 2);
}

static bool read_implementation(struct lambda *lambda, const struct constant *handle) {
    const struct class_file *file = lambda->site->file;
    struct member_reference method = lambda->implementation = class_file_member(file, handle->second);
    g_autofree char *holder = class_name_descriptor(method.class_name);
    lambda->tag = class_file_tag(file, handle->second);
    if (handle->first < REF_INVOKE_VIRTUAL || (handle->first == REF_NEW_INVOKE_SPECIAL) != (*method.name == '<'))
        return false;
    if (handle->first == REF_INVOKE_STATIC) {
        lambda->opcode = OP_INVOKESTATIC;
        lambda->effect = g_strdup(method.descriptor);
    } else if (handle->first == REF_NEW_INVOKE_SPECIAL) {
        lambda->opcode = OP_INVOKESPECIAL;
        int length = (int)(descriptor_result(method.descriptor) - method.descriptor);
        lambda->effect = g_strdup_printf("%.*s%s", length, method.descriptor, holder);
    } else {
        // javac makes a special handle only for a private method, which a virtual call reaches as well.
        lambda->opcode = lambda->tag == CONSTANT_METHODREF ? OP_INVOKEVIRTUAL : OP_INVOKEINTERFACE;
        lambda->effect = g_strconcat("(", holder, method.descriptor + 1, NULL);
    }
    return true;
}

// altMetafactory's further arguments: flags, then a counted list of interfaces, then one of bridges.
static bool add_extras(const struct lambda *lambda, const char *main_descriptor) {
    const struct call_site *site = lambda->site;
    unsigned next = 3;
    const struct constant *flags = bootstrap_argument(site->file, site->bootstrap, next++, CONSTANT_INTEGER);
    if (flags && (flags->bits & FLAG_SERIALIZABLE))
        class_builder_add_interface(lambda->builder, "java/io/Serializable");
    for (unsigned list = FLAG_MARKERS; flags && list <= FLAG_BRIDGES; list *= 2) {
        if (!(flags->bits & list))
            continue;
        const struct constant *count = bootstrap_argument(site->file, site->bootstrap, next++, CONSTANT_INTEGER);
        for (uint64_t i = 0; count && i < count->bits; i++) {
            const struct constant *item = bootstrap_argument(
                site->file, site->bootstrap, next++, list == FLAG_MARKERS ? CONSTANT_CLASS : CONSTANT_METHOD_TYPE);
            if (!item)
                return false;
            if (list == FLAG_MARKERS)
                class_builder_add_interface(lambda->builder, item->text);
            else if (!g_str_equal(item->text, main_descriptor) && !add_forwarder(lambda, item->text))
                return false;
        }
    }
    return true;
}

bool generate_lambda(struct call_site *site) {
    const struct constant *erased = bootstrap_argument(site->file, site->bootstrap, 0, CONSTANT_METHOD_TYPE);
    const struct constant *handle = bootstrap_argument(site->file, site->bootstrap, 1, CONSTANT_METHOD_HANDLE);
    const struct constant *instantiated = bootstrap_argument(site->file, site->bootstrap, 2, CONSTANT_METHOD_TYPE);
    const char *result = descriptor_result(site->descriptor);
    struct lambda lambda = {.site = site, .builder = site->builder};
    if (!erased || !handle || !instantiated || *result != 'L' || !read_implementation(&lambda, handle))
        return false;
    lambda.instantiated = instantiated->text;
    g_autofree char *interface = type_class_name(result);
    class_builder_add_interface(site->builder, interface);
    add_factory(site);
    bool is_sound = add_forwarder(&lambda, erased->text) && add_extras(&lambda, erased->text);
    g_free(lambda.effect);
    return is_sound;
}
