#include "backends/hotspot/handles/string_table.h"

#include "backends/hotspot/handles/internal.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/pool.h"

static void handle_add(void *strings, Address slot G_GNUC_UNUSED, Address object) {
    if (object)
        g_array_append_vals(strings, &(InternedString){object, false}, 1);
}

static bool lists(const GArray *strings, Address string) {
    for (guint i = 0; i < strings->len; i++)
        if (g_array_index(strings, InternedString, i).address == string)
            return true;
    return false;
}

// A string that must be in the table: a resolved literal of java.lang.Object, as an archive has them. It may be 0.
static Address known_literal(Vm *vm) {
    const Klass *object = hotspot(vm)->at.object_klass == ABSENT
                              ? NULL
                              : klass_at(vm, read_address(vm->reader, hotspot(vm)->at.object_klass));
    Pool pool = object ? klass_pool(vm, object) : (Pool){0};
    Oop references;
    Oop first;
    return oop_read(vm, pool_resolved_references(vm, &pool), &references) && references.length > 0 &&
                   oop_read(vm, oop_load(vm, oop_element_address(&references, 0)), &first) &&
                   g_str_equal(first.klass->name, STRING_CLASS)
               ? first.address
               : 0;
}

static GArray *strings_gather(Vm *vm, GError **error) {
    HandleTable table;
    Address literal = known_literal(vm);
    if (!handle_table_find(vm, "StringTable Weak", &table, error))
        return NULL;
    GArray *strings = g_array_new(FALSE, FALSE, sizeof(InternedString));
    handle_table_visit(vm, &table, handle_add, strings);
    g_autoptr(GArray) shared = shared_strings_read(vm);
    for (guint i = 0; i < shared->len; i++)
        g_array_append_vals(strings, &(InternedString){g_array_index(shared, Address, i), true}, 1);
    if (literal && !lists(strings, literal) && !reader_has_fault(vm->reader))
        instant_refuse(vm, "this VM (%s) keeps the interned strings of its archive in an unknown way", vm->version);
    return strings;
}

GArray *interned_strings_read(Vm *vm, GError **error) {
    GArray *strings = strings_gather(vm, error);
    if (strings)
        g_array_sort(strings, compare_leading_u64);
    return strings;
}

int hotspot_string_is_interned(Vm *vm, Address string) {
    g_autoptr(GArray) strings = strings_gather(vm, NULL);
    return strings ? lists(strings, string) : -1;
}
