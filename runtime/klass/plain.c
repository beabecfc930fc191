// Classes that are made of a list of fields, with no class file.
#include "klass/define.h"

static bool set_utf8(struct pool *pool, uint16_t index, const char *text) {
    pool->tags->data[index] = CONSTANT_UTF8;
    return (pool->slots[index].symbol = symbol_of(text));
}

struct instance_klass *klass_define_plain(struct thread *thread, const char *name, struct instance_klass *super,
                                          const struct oopvm_field_spec *fields, size_t field_count, GError **error) {
    enum { NAME_INDEX = 1, CLASS_INDEX, FIELDS_INDEX };
    struct pool *pool = pool_create(FIELDS_INDEX + 2 * field_count);
    bool has_room = pool && set_utf8(pool, NAME_INDEX, name);
    g_autofree struct field_spec *specs = g_new0(struct field_spec, field_count);
    for (size_t i = 0; has_room && i < field_count; i++) {
        uint16_t index = FIELDS_INDEX + 2 * i;
        specs[i] = (struct field_spec){ACC_PUBLIC | (fields[i].is_static ? ACC_STATIC : 0), index, index + 1, 0};
        has_room = set_utf8(pool, index, fields[i].name) && set_utf8(pool, index + 1, fields[i].descriptor);
    }
    if (!has_room) {
        vm_fail(error, VM_ERROR_OUT_OF_MEMORY, METASPACE_FULL);
        return NULL;
    }
    pool->major_version = 61;
    pool->tags->data[CLASS_INDEX] = CONSTANT_UNRESOLVED_CLASS;
    pool->slots[CLASS_INDEX].high = NAME_INDEX;
    struct class_spec spec = {.name = pool->slots[NAME_INDEX].symbol,
                              .super = super,
                              .pool = pool,
                              .access_flags = ACC_PUBLIC,
                              .field_count = field_count,
                              .fields = specs};
    struct instance_klass *klass = klass_define(thread, &spec, error);
    if (klass) {
        pool_set_class(pool, CLASS_INDEX, &klass->klass);
        klass->init_state = KLASS_INITIALIZED;
    }
    return klass;
}
