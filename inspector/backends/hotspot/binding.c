#include "backends/hotspot/binding.h"

#include "backends/hotspot/ctype.h"
#include "backends/hotspot/flags.h"

#include <stdlib.h>
#include <string.h>

static bool prefix_skip(const char **text, const char *prefix) {
    bool has_it = g_str_has_prefix(*text, prefix);
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

// Returns ABSENT if the VM does not export the name. `misfit` then says how a field of that name differs, if there is
// one.
static uint64_t name_resolve(Vm *vm, const char *choice, char **misfit) {
    if (prefix_skip(&choice, "flag ")) {
        const Flag *flag = flag_find(vm, choice);
        return flag ? flag_read_number(vm, flag) : ABSENT;
    }
    const char *name = choice;
    bool is_static = prefix_skip(&name, "static ");
    uint64_t least_bytes = prefix_skip(&name, "u1 ")   ? 1
                           : prefix_skip(&name, "u2 ") ? 2
                           : prefix_skip(&name, "u4 ") ? 4
                                                       : WORD_BYTES;
    const SchemaField *field =
        schema_constant(hotspot(vm)->schema, name) ? NULL : schema_field(hotspot(vm)->schema, name);
    if (!field)
        return schema_lookup(hotspot(vm)->schema, name);
    uint64_t bytes = vm_field_bytes(vm, field);
    if (field->is_static == is_static && (!bytes || bytes >= least_bytes))
        return field->place;
    g_free(*misfit);
    *misfit = field->is_static != is_static
                  ? g_strdup_printf("%s as %s field", name, field->is_static ? "a static" : "an instance")
                  : g_strdup_printf("%s with %" PRIu64 " bytes", name, bytes);
    return ABSENT;
}

static bool absence_refuse(const Vm *vm, const char *choice, GError **error) {
    static const char *const qualifiers[] = {"static ", "u1 ", "u2 ", "u4 ", "sizeof "};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        prefix_skip(&choice, qualifiers[i]);
    return fail(error, ERROR_UNSUPPORTED, "this VM (%s) does not export %s%s", vm->version,
                g_str_has_prefix(choice, "flag ") ? "the " : "", choice);
}

static bool binding_fill(Vm *vm, const Binding *binding, void *offsets, GError **error) {
    const char *names = binding->names;
    bool is_expectation = prefix_skip(&names, "=");
    bool optional = is_expectation || prefix_skip(&names, "?");
    char *after_jdk;
    long jdk = strtol(names, &after_jdk, 10);
    if (jdk) {
        optional = jdk > 0 ? hotspot(vm)->jdk < jdk : hotspot(vm)->jdk > -jdk;
        names = after_jdk + 1;
    }
    g_auto(GStrv) choices = g_strsplit(names, "|", 0);
    g_autofree char *misfit = NULL;
    uint64_t value = ABSENT;
    for (char **choice = choices; *choice && value == ABSENT; choice++)
        value = name_resolve(vm, *choice, &misfit);

    if (value == ABSENT && misfit)
        return fail(error, ERROR_UNSUPPORTED, "this VM (%s) exports %s, which oopscope cannot read", vm->version,
                    misfit);
    if (value == ABSENT && !optional)
        return absence_refuse(vm, choices[0], error);
    if (!is_expectation)
        memcpy((char *)offsets + binding->member, &value, sizeof value);
    return !is_expectation || value == ABSENT || value == binding->member ||
           fail(error, ERROR_UNSUPPORTED, "%s is %" PRId64 " in this VM (%s), and oopscope can read only %" PRId64,
                choices[0], (int64_t)value, vm->version, (int64_t)binding->member);
}

bool vm_bind(Vm *vm, const Binding *bindings, void *offsets, GError **error) {
    g_assert(bindings >= bindings_start && bindings < bindings_end);
    for (const Binding *binding = bindings; binding->names; binding++)
        if (!binding_fill(vm, binding, offsets, error))
            return false;
    return true;
}

const void *vm_optional_part(Vm *vm, const PartType *type, GError **error) {
    const void *known = g_hash_table_lookup(hotspot(vm)->parts, type);
    if (known)
        return known;
    g_autofree void *part = g_malloc0(type->size);
    if (type->bindings && !vm_bind(vm, type->bindings, part, error))
        return NULL;
    if (type->finish && !type->finish(vm, part, error))
        return NULL;
    g_hash_table_insert(hotspot(vm)->parts, (void *)type, part);
    return g_steal_pointer(&part);
}

const void *vm_part(Vm *vm, const PartType *type, GError **error) {
    GError *failure = NULL;
    const void *part = vm_optional_part(vm, type, &failure);
    if (error_is(failure, ERROR_UNSUPPORTED) && !vm->instant.refusal)
        vm->instant.refusal = g_error_copy(failure);
    if (failure)
        g_propagate_error(error, failure);
    return part;
}

const void *vm_part_or_fault(Vm *vm, const PartType *type) {
    g_autoptr(GError) error = NULL;
    const void *part = vm_part(vm, type, &error);
    if (error)
        reader_fault(vm->reader, "%s", error->message);
    return part;
}
