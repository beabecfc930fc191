#include "model/fields.h"

const GArray *klass_fields(Vm *vm, const Klass *klass) {
    if (klass->fields)
        return klass->fields;
    GArray *fields = ((Klass *)klass)->fields = g_array_new(FALSE, FALSE, sizeof(Field));
    if (klass->kind != KLASS_ARRAY)
        class_ops(vm)->fields(vm, klass, fields);
    return fields;
}

static const Field *flat_refuse(Vm *vm, const Field *field) {
    if (field->is_flat) {
        g_autofree char *name = g_strconcat(field->holder->name, ".", field->name, NULL);
        flat_values_refuse(vm, name);
    }
    return field;
}

const Field *field_find(Vm *vm, const Klass *klass, const char *name) {
    for (int depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++, klass = klass_super(vm, klass)) {
        const GArray *fields = klass_fields(vm, klass);
        for (guint i = 0; i < fields->len; i++)
            if (g_str_equal(g_array_index(fields, Field, i).name, name))
                return flat_refuse(vm, &g_array_index(fields, Field, i));
    }
    return NULL;
}

static void fields_collect(Vm *vm, const Klass *klass, bool statics, GPtrArray *found) {
    const GArray *fields = klass_fields(vm, klass);
    for (guint i = 0; i < fields->len; i++)
        if (field_is_static(&g_array_index(fields, Field, i)) == statics)
            g_ptr_array_add(found, (void *)flat_refuse(vm, &g_array_index(fields, Field, i)));
}

static int compare_offsets(const void *a, const void *b) {
    return compare_u64((*(const Field *const *)a)->offset, (*(const Field *const *)b)->offset);
}

GPtrArray *klass_instance_fields(Vm *vm, const Klass *klass) {
    GPtrArray *found = g_ptr_array_new();
    for (int depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++, klass = klass_super(vm, klass))
        fields_collect(vm, klass, false, found);
    g_ptr_array_sort(found, compare_offsets);
    return found;
}

GPtrArray *klass_static_fields(Vm *vm, const Klass *klass) {
    GPtrArray *found = g_ptr_array_new();
    fields_collect(vm, klass, true, found);
    g_ptr_array_sort(found, compare_offsets);
    return found;
}
