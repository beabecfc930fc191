#include "analysis/properties.h"

#include "analysis/class_match.h"
#include "model/collections/collection.h"
#include "model/value.h"

enum { MAX_PROPERTIES = 1 << 20, MAX_CHARACTERS = 16 << 20, MAX_DEFAULTS = 64 };

typedef struct {
    Vm *vm;
    PropertyVisit *visit;
    void *data;
    GHashTable *seen; // the names that have a value already, or have been cleared
    GString *name, *value;
} Properties;

// The first value that a name is given counts.
static void property_add(Properties *found, bool has_value) {
    if (g_hash_table_add(found->seen, g_strdup(found->name->str)) && has_value)
        found->visit(found->name, found->value, found->data);
}

// Properties takes any object, though it is meant for strings.
static bool text_read(Vm *vm, Address address, GString *out) {
    Oop object;
    g_string_truncate(out, 0);
    if (!oop_read(vm, address, &object))
        return false;
    if (string_append(vm, &object, MAX_CHARACTERS, out) < 0)
        oop_append_summary(vm, &object, out);
    return true;
}

static bool map_add(Properties *found, const Oop *object, GError **error) {
    Vm *vm = found->vm;
    Collection map;
    if (!collection_open(vm, object, &map) || !collection_is_map(&map))
        return fail(error, ERROR_UNSUPPORTED, "the system properties are in a %s, which cannot be read",
                    object->klass->name);
    g_autoptr(GArray) entries = collection_elements(vm, &map, 0, MAX_PROPERTIES);
    if (vm->target->running && map.size >= 0 && entries->len != MIN(map.size, MAX_PROPERTIES))
        return fail(error, ERROR_TORN, "the system properties keep changing");
    ARRAY_FOREACH (const Element, entry, entries)
        if (text_read(vm, entry->key, found->name))
            property_add(found, text_read(vm, entry->value, found->value));
    return true;
}

// False if the class is not loaded, or the field is null.
static bool system_field_read(Vm *vm, const char *name, Oop *object) {
    Address at_hand = class_ops(vm)->well_known(vm, KLASS_OF_SYSTEM); // which saves listing every class
    const Klass *system = at_hand ? klass_probe(vm, at_hand) : class_match_one(vm, "java.lang.System", NULL);
    return oop_read(vm, static_load(vm, system, name), object);
}

// A class library other than the JDK's keeps in Java only the properties that the program has set or cleared since its
// start.
static bool initial_properties_add(Properties *found, Address strings, GError **error) {
    Vm *vm = found->vm;
    Oop assigned;
    if (system_field_read(vm, "assignedProperties", &assigned) && !map_add(found, &assigned, error))
        return false;
    GString *texts[] = {found->name, found->value};
    for (unsigned count = 0; strings && count < MAX_PROPERTIES && read_u8(vm->reader, strings); count++) {
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
            read_c_string_into(vm->reader, strings, MAX_CHARACTERS, g_string_truncate(texts[i], 0));
            strings += texts[i]->len + 1;
            g_autofree char *valid = g_utf8_make_valid(texts[i]->str, -1);
            g_string_assign(texts[i], valid);
        }
        property_add(found, true);
    }
    return true;
}

bool properties_visit(Vm *vm, PropertyVisit *visit, void *data, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    Properties found = {vm, visit, data, seen, name, value};
    if (!vm_has_jdk_library(vm))
        return initial_properties_add(&found, vm->backend->initial_properties(vm), error);
    Oop properties;
    if (!system_field_read(vm, "props", &properties))
        return fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    for (int depth = 0; depth < MAX_DEFAULTS; depth++) {
        Oop these = properties;
        if (!map_add(&found, &these, error))
            return false;
        if (!oop_follow(vm, &these, "defaults", &properties))
            break;
    }
    return true;
}
