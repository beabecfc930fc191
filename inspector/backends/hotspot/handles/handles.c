#include "backends/hotspot/handles/backend.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/thread.h"

static const HandleBackend *backend_of(const Vm *vm) {
    return hotspot(vm)->is_oopvm ? &oopvm_handles : &hotspot_handles;
}

GArray *handle_tables_shared(Vm *vm, GError **error) {
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(HandleTable));
    return backend_of(vm)->list_shared(vm, tables, error) ? g_steal_pointer(&tables) : NULL;
}

void handle_tables_of_thread(Vm *vm, Address thread, GArray *tables) {
    backend_of(vm)->list_thread(vm, thread, tables);
}

void handle_tables_of_stack(Vm *vm, const ThreadStack *stack, GArray *tables) {
    if (backend_of(vm)->list_stack && stack->thread)
        backend_of(vm)->list_stack(vm, stack, tables);
}

GArray *handle_tables_all(Vm *vm, const GPtrArray *stacks, GError **error) {
    GArray *tables = handle_tables_shared(vm, error);
    g_autoptr(GArray) threads = threads_list(vm);
    for (guint i = 0; tables && i < threads->len; i++)
        handle_tables_of_thread(vm, g_array_index(threads, Address, i), tables);
    for (guint i = 0; tables && stacks && i < stacks->len; i++)
        handle_tables_of_stack(vm, stacks->pdata[i], tables);
    return tables;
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
    bool in_flux = table->unsettled || (table->thread && vm->target->running) || vm->instant.stamp.held_in_collection;
    return address && (in_flux ? oop_probe(vm, address, object) : oop_read(vm, address, object));
}

void vm_slots_of_thread(Vm *vm, Address thread, GArray *slots) {
    backend_of(vm)->list_thread_slots(vm, thread, slots);
}

LoaderHandles loader_handles_read(Vm *vm, Address loader_data) {
    return backend_of(vm)->read_loader(vm, loader_data);
}
