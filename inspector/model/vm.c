#include "model/vm.h"

#include "backends/hotspot/flags.h"
#include "model/klass.h"

#define IN_TABLES(member) offsetof(SchemaTables, member)

static const struct {
    size_t member;
    const char *name;
} table_exports[] = {
    {IN_TABLES(fields.first), "Structs"},
    {IN_TABLES(fields.stride), "StructEntryArrayStride"},
    {IN_TABLES(fields.type_name), "StructEntryTypeNameOffset"},
    {IN_TABLES(fields.field_name), "StructEntryFieldNameOffset"},
    {IN_TABLES(fields.type_string), "StructEntryTypeStringOffset"},
    {IN_TABLES(fields.is_static), "StructEntryIsStaticOffset"},
    {IN_TABLES(fields.offset), "StructEntryOffsetOffset"},
    {IN_TABLES(fields.address), "StructEntryAddressOffset"},
    {IN_TABLES(types.first), "Types"},
    {IN_TABLES(types.stride), "TypeEntryArrayStride"},
    {IN_TABLES(types.name), "TypeEntryTypeNameOffset"},
    {IN_TABLES(types.superclass), "TypeEntrySuperclassNameOffset"},
    {IN_TABLES(types.size), "TypeEntrySizeOffset"},
    {IN_TABLES(constants[0].first), "IntConstants"},
    {IN_TABLES(constants[0].stride), "IntConstantEntryArrayStride"},
    {IN_TABLES(constants[0].name), "IntConstantEntryNameOffset"},
    {IN_TABLES(constants[0].value), "IntConstantEntryValueOffset"},
    {IN_TABLES(constants[1].first), "LongConstants"},
    {IN_TABLES(constants[1].stride), "LongConstantEntryArrayStride"},
    {IN_TABLES(constants[1].name), "LongConstantEntryNameOffset"},
    {IN_TABLES(constants[1].value), "LongConstantEntryValueOffset"},
};

static bool tables_locate(Vm *vm, SchemaTables *tables, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(table_exports); i++) {
        g_autofree char *name = g_strconcat("gHotSpotVM", table_exports[i].name, NULL);
        Address variable = vm->backend->find_export(vm, name);
        if (!variable)
            return reader_check(vm->reader, error) &&
                   fail(error, ERROR_UNSUPPORTED, "the VM in %s does not export %s, so it is not a full HotSpot",
                        vm->target->name, name);
        read_bytes(vm->reader, variable, (char *)tables + table_exports[i].member, sizeof(uint64_t));
    }
    // The dynamic linker has not yet relocated the library, or run its initialisers.
    if (!tables->fields.first || !tables->fields.stride || !tables->constants[1].stride)
        return fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    return reader_check(vm->reader, error);
}

Vm *vm_attach(Target *target, const VmBackend *backend, Progress *progress, GError **error) {
    g_autoptr(Vm) vm = g_new0(Vm, 1);
    vm->target = target;
    vm->backend = backend;
    vm->progress = progress;
    vm->reader = reader_new(target);
    vm->klasses = klass_cache_new();
    vm->parts = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    SchemaTables tables;
    if (!backend->open(vm, error) || !tables_locate(vm, &tables, error))
        return NULL;
    vm->schema = schema_load(vm->reader, &tables, error);
    if (!vm->schema || !dialect_resolve(vm, error) || !backend->prepare(vm, error))
        return NULL;
    return g_steal_pointer(&vm);
}

void vm_free(Vm *vm) {
    g_clear_pointer(&vm->schema, schema_free);
    g_clear_pointer(&vm->flags, g_array_unref);
    g_free(vm->flags_by_name);
    g_hash_table_unref(vm->parts);
    klass_cache_free(vm->klasses);
    reader_free(vm->reader);
    g_clear_error(&vm->instant.refusal);
    g_free(vm->dialect.version);
    if (vm->backend->close)
        vm->backend->close(vm);
    g_free(vm->backend_data);
    g_free(vm);
}

const void *vm_optional_part(Vm *vm, const PartType *type, GError **error) {
    const void *known = g_hash_table_lookup(vm->parts, type);
    if (known)
        return known;
    g_autofree void *part = g_malloc0(type->size);
    if (type->bindings && !vm_bind(vm, type->bindings, part, error))
        return NULL;
    if (type->finish && !type->finish(vm, part, error))
        return NULL;
    g_hash_table_insert(vm->parts, (void *)type, part);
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
