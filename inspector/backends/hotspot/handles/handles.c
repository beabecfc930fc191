#include "backends/hotspot/handles/internal.h"
#include "backends/hotspot/hotspot.h"

GArray *handle_tables_shared(Vm *vm, GError **error) {
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(HandleTable));
    return handle_ops(vm)->list_shared(vm, tables, error) ? g_steal_pointer(&tables) : NULL;
}

GArray *handle_tables_all(Vm *vm, const GPtrArray *stacks, GError **error) {
    GArray *tables = handle_tables_shared(vm, error);
    g_autoptr(GArray) threads = threads_list(vm);
    for (guint i = 0; tables && i < threads->len; i++)
        handle_ops(vm)->list_thread(vm, g_array_index(threads, Address, i), tables);
    for (guint i = 0; tables && stacks && handle_ops(vm)->list_stack && i < stacks->len; i++)
        handle_ops(vm)->list_stack(vm, stacks->pdata[i], tables);
    return tables;
}

GArray *handle_tables_read(Vm *vm, bool with_stacks, GError **error) {
    if (!with_stacks || !handle_ops(vm)->list_stack)
        return handle_tables_all(vm, NULL, error);
    g_autoptr(Stacks) stacks = stacks_new(vm, error);
    const GPtrArray *captured = stacks ? stacks_capture(stacks, &(StackRequest){0}, error) : NULL;
    return captured ? handle_tables_all(vm, captured, error) : NULL;
}

bool handle_table_find(Vm *vm, const char *name, HandleTable *table, GError **error) {
    g_autoptr(GArray) tables = handle_tables_shared(vm, error);
    if (!tables)
        return false;
    for (guint i = 0; i < tables->len; i++) {
        *table = g_array_index(tables, HandleTable, i);
        if (g_str_equal(table->name, name))
            return true;
    }
    return fail(error, ERROR_UNSUPPORTED, "the VM in %s has no table of handles named %s", vm->target->name, name);
}

bool handle_object_read(Vm *vm, const HandleTable *table, Address address, Oop *object) {
    bool in_flux =
        table->thread_in_vm || (table->thread && vm->target->running) || vm->instant.stamp.held_in_collection;
    return address && (in_flux ? oop_probe(vm, address, object) : oop_read(vm, address, object));
}

static void handle_tally(void *data, Address slot G_GNUC_UNUSED, Address object G_GNUC_UNUSED) {
    ++*(uint64_t *)data;
}

uint64_t hotspot_count_handles(Vm *vm) {
    g_autoptr(GArray) tables = handle_tables_all(vm, NULL, NULL);
    uint64_t handles = 0;
    for (guint i = 0; tables && i < tables->len; i++)
        handle_table_visit(vm, &g_array_index(tables, HandleTable, i), handle_tally, &handles);
    return handles;
}
