#include "vm/handles/string_table.h"

#include "vm/handles/handles.h"
#include "vm/handles/hidden_strings.h"

static void handle_add(void *strings, Address slot G_GNUC_UNUSED, Address object) {
    if (object)
        g_array_append_vals(strings, &(InternedString){object, false}, 1);
}

static GArray *strings_gather(Vm *vm, GError **error) {
    HandleTable table;
    if (!handle_table_find(vm, "StringTable Weak", &table, error))
        return NULL;
    GArray *strings = g_array_new(FALSE, FALSE, sizeof(InternedString));
    handle_table_visit(vm, &table, handle_add, strings);
    g_autoptr(GArray) shared = shared_strings_read(vm);
    for (guint i = 0; i < shared->len; i++)
        g_array_append_vals(strings, &(InternedString){g_array_index(shared, Address, i), true}, 1);
    return strings;
}

static int compare_addresses(const void *a, const void *b) {
    return compare_u64(((const InternedString *)a)->address, ((const InternedString *)b)->address);
}

GArray *interned_strings_read(Vm *vm, GError **error) {
    GArray *strings = strings_gather(vm, error);
    if (strings)
        g_array_sort(strings, compare_addresses);
    return strings;
}

int string_is_interned(Vm *vm, Address string) {
    g_autoptr(GArray) strings = strings_gather(vm, NULL);
    if (!strings)
        return -1;
    for (guint i = 0; i < strings->len; i++)
        if (g_array_index(strings, InternedString, i).address == string)
            return 1;
    return 0;
}
