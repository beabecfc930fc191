// oopvm.h: classes.
#include "api/api.h"
#include "klass/define.h"

// Each field takes two constant pool entries.
enum { MAX_FIELDS = 32000, MAX_DIMENSIONS = 255 };

bool api_define_core_classes(struct thread *thread, GError **error) {
    static const struct oopvm_field_spec string_fields[] = {
        {"value", "[B", false}, {"coder", "B", false}, {"hash", "I", false}, {"hashIsZero", "Z", false}};
    static const struct oopvm_field_spec referent = {"referent", "Ljava/lang/Object;", false};
    struct instance_klass *object = klass_define_plain(thread, "java/lang/Object", NULL, NULL, 0, error);
    return object && klass_define_plain(thread, "java/lang/Class", object, NULL, 0, error) &&
           klass_define_plain(thread, "java/lang/String", object, string_fields, G_N_ELEMENTS(string_fields), error) &&
           klass_define_plain(thread, "java/lang/ref/WeakReference", object, &referent, 1, error);
}

static bool is_name(const char *text, const char *forbidden) {
    return text && *text && !strpbrk(text, forbidden) && strlen(text) < UINT16_MAX - MAX_DIMENSIONS - 2;
}

static bool is_descriptor(const char *text) {
    if (!is_name(text, "."))
        return false;
    size_t dimensions = strspn(text, "[");
    const char *element = text + dimensions;
    enum basic_type type = basic_type_of(*element);
    if (!type || type == T_VOID || dimensions > MAX_DIMENSIONS)
        return false;
    size_t length = type == T_OBJECT ? strcspn(element, ";[") : 0;
    return type == T_OBJECT ? length > 1 && g_str_equal(element + length, ";") : !element[1];
}

static bool check_class(const char *name, const struct klass *super, const struct oopvm_field_spec *fields,
                        size_t count) {
    if (!is_name(name, ".;["))
        return api_fail("'%s' is not a class name, such as shop/Order", name ? name : "");
    if (g_str_has_prefix(name, "java/lang/"))
        return api_fail("the package java/lang is the runtime's own");
    if (klass_is_array(super) || super->kind == KLASS_MIRROR)
        return api_fail("%s cannot be extended", super->name->body);
    if (count > MAX_FIELDS)
        return api_fail("a class has at most %d fields", MAX_FIELDS);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        if (!is_name(fields[i].name, ".;[/") || !g_hash_table_add(names, (char *)fields[i].name))
            return api_fail("field %zu of %s needs a name of its own", i, name);
        if (!is_descriptor(fields[i].descriptor))
            return api_fail("field %s of %s needs a descriptor, such as I or Ljava/lang/String;", fields[i].name, name);
    }
    return true;
}

oopvm_class *oopvm_define_class(oopvm_thread *thread, const char *name, oopvm_class *super,
                                const struct oopvm_field_spec *fields, size_t field_count) {
    struct instance_klass *parent = super ? (struct instance_klass *)super : well_known.object;
    if (!check_class(name, &parent->klass, fields, field_count))
        return NULL;
    g_autoptr(GError) error = NULL;
    struct instance_klass *klass = klass_define_plain(thread_of(thread), name, parent, fields, field_count, &error);
    if (!klass)
        api_fail_with(error);
    return (oopvm_class *)klass;
}

static struct klass *find_class(struct thread *thread, const char *name) {
    struct klass *klass = klass_find(symbol_of(name));
    if (klass)
        return klass;
    if (*name != '[' || !is_descriptor(name)) {
        api_fail("NoClassDefFoundError: %s", name);
        return NULL;
    }
    g_autofree char *element_name = name[1] == 'L' ? g_strndup(name + 2, strlen(name) - 3) : g_strdup(name + 1);
    struct klass *element = find_class(thread, element_name);
    if (element && !(klass = (struct klass *)klass_array_of(thread, element)))
        api_born(thread, NULL);
    return klass;
}

oopvm_class *oopvm_find_class(oopvm_thread *thread, const char *name) {
    return (oopvm_class *)find_class(thread_of(thread), name);
}

bool oopvm_find_field(oopvm_class *klass, const char *name, oopvm_field *field) {
    const struct symbol *symbol = symbol_of(name);
    for (struct klass *holder = klass_of(klass); holder && !klass_is_array(holder); holder = holder->super) {
        const struct instance_klass *instance = (struct instance_klass *)holder;
        const struct field *found = klass_find_field(instance, symbol, NULL);
        if (found) {
            *field = (oopvm_field){.holder = (oopvm_class *)holder,
                                   .offset = field_offset(found),
                                   .type = instance->pool->slots[found->signature_index].symbol->body[0],
                                   .is_static = found->access_flags & ACC_STATIC};
            return true;
        }
    }
    return api_fail("NoSuchFieldError: %s", name);
}

oopvm_class *oopvm_class_of(oopvm_handle object) {
    return resolve(object) ? (oopvm_class *)object_klass(resolve(object)) : NULL;
}

oopvm_handle oopvm_mirror(oopvm_class *klass) {
    return klass ? (oopvm_handle)klass_of(klass)->mirror : NULL;
}
