#include "object/method.h"
#include "object/object.h"

struct well_known well_known;

bool share_package(const char *name, const char *other) {
    size_t length = (strrchr(name, '/') ?: name) - name;
    return length == (size_t)((strrchr(other, '/') ?: other) - other) && memcmp(name, other, length) == 0;
}

enum basic_type basic_type_of(char descriptor) {
    static const char letters[] = "ZCFDBSIJL[V";
    const char *letter = descriptor ? strchr(letters, descriptor) : NULL;
    if (!letter)
        return 0;
    return descriptor == '[' ? T_OBJECT : T_BOOLEAN + (letter - letters);
}

size_t basic_type_size(enum basic_type type) {
    if (type == T_VOID)
        return 0;
    return type >= T_OBJECT ? reference_size() : 1U << (type & 3);
}

bool klass_is_secondary_subtype(const struct klass *klass, const struct klass *super) {
    if (klass_is_array(klass)) {
        if (super->kind == KLASS_OBJECT_ARRAY)
            return klass->kind == KLASS_OBJECT_ARRAY && klass_is_subtype(((const struct array_klass *)klass)->element,
                                                                         ((const struct array_klass *)super)->element);
        return g_str_equal(super->name->body, "java/lang/Cloneable") ||
               g_str_equal(super->name->body, "java/io/Serializable");
    }
    if (klass_is_interface(super)) {
        const struct klass_array *interfaces = ((const struct instance_klass *)klass)->transitive_interfaces;
        for (int32_t i = 0; i < interfaces->length; i++)
            if (interfaces->data[i] == super)
                return true;
        return false;
    }
    while (klass && klass != super)
        klass = klass->super;
    return klass != NULL;
}

struct field *klass_find_field(const struct instance_klass *klass, const struct symbol *name,
                               const struct symbol *signature) {
    const union pool_slot *slots = klass->pool->slots;
    for (size_t i = 0; i < klass->java_field_count; i++) {
        struct field *field = klass_field(klass, i);
        if (slots[field->name_index].symbol == name &&
            (!signature || slots[field->signature_index].symbol == signature))
            return field;
    }
    return NULL;
}

struct method *klass_find_method(const struct instance_klass *klass, const struct symbol *name,
                                 const struct symbol *signature) {
    for (int32_t i = 0; i < klass->methods->length; i++) {
        struct method *method = klass->methods->data[i];
        if (method->name == name && (!signature || method->signature == signature))
            return method;
    }
    return NULL;
}

struct method *klass_itable_method(const struct klass *receiver, const struct method *declared) {
    const struct itable_entry *entry =
        klass_is_array(receiver) ? NULL : ((const struct instance_klass *)receiver)->itable;
    for (; entry && entry->interface; entry++)
        if (entry->interface == declared->holder)
            return ((struct method *const *)((const char *)receiver + entry->offset))[declared->vtable_index];
    return NULL;
}
