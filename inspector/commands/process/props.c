#include "analysis/class_match.h"
#include "backends/hotspot/hotspot.h"
#include "backends/oopvm/backend.h"
#include "commands/name_pattern.h"
#include "commands/request.h"
#include "model/collections/collection.h"
#include "model/value.h"

static const Column columns[] = {{.key = "name"}, {.key = "value"}, {0}};

enum { MAX_PROPERTIES = 1 << 20, MAX_CHARACTERS = 16 << 20, MAX_DEFAULTS = 64 };

typedef struct {
    Call *call;
    GHashTable *seen; // the names that have a value already, or have been cleared
    GString *name, *value;
} Listing;

// The first value that a name is given counts.
static void property_add(Listing *listing, bool has_value) {
    Document *result = listing->call->result;
    if (g_hash_table_add(listing->seen, g_strdup(listing->name->str)) && has_value &&
        name_matches(request_argument(listing->call->request, 0), listing->name->str))
        document_add(result, cell_string(result, listing->name), cell_string(result, listing->value));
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

static bool map_add(Listing *listing, const Oop *object, GError **error) {
    Vm *vm = listing->call->vm;
    Collection map;
    if (!collection_open(vm, object, &map) || !collection_is_map(&map))
        return fail(error, ERROR_UNSUPPORTED, "the system properties are in a %s, which cannot be read",
                    object->klass->name);
    g_autoptr(GArray) entries = collection_elements(vm, &map, 0, MAX_PROPERTIES);
    if (vm->target->running && map.size >= 0 && entries->len != MIN(map.size, MAX_PROPERTIES))
        return fail(error, ERROR_TORN, "the system properties keep changing");
    for (guint i = 0; i < entries->len; i++) {
        const Element *entry = &g_array_index(entries, Element, i);
        if (text_read(vm, entry->key, listing->name))
            property_add(listing, text_read(vm, entry->value, listing->value));
    }
    return true;
}

// HotSpot keeps it at hand, which saves listing every class.
static const Klass *system_klass(Vm *vm) {
    Address place = schema_lookup(hotspot(vm)->schema,
                                  "static vmClasses::_klasses[static_cast<int>(vmClassID::System_klass_knum)]|"
                                  "static SystemDictionary::_well_known_klasses[SystemDictionary::System_klass_knum]");
    return place == ABSENT ? class_match_one(vm, "java.lang.System", NULL)
                           : klass_probe(vm, read_address(vm->reader, place));
}

// False if the class is not loaded, or the field is null.
static bool system_field_read(Vm *vm, const char *name, Oop *object) {
    const Klass *system = system_klass(vm);
    const Field *field = system ? field_find(vm, system, name) : NULL;
    return field && oop_read(vm, oop_load(vm, klass_mirror(vm, system) + field->offset), object);
}

// oopvm publishes those that it starts with, and keeps in Java only what the program has set or cleared since.
static bool oopvm_properties_add(Listing *listing, Address strings, GError **error) {
    Vm *vm = listing->call->vm;
    Oop assigned;
    if (system_field_read(vm, "assignedProperties", &assigned) && !map_add(listing, &assigned, error))
        return false;
    GString *texts[] = {listing->name, listing->value};
    for (unsigned count = 0; strings && count < MAX_PROPERTIES && read_u8(vm->reader, strings); count++) {
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
            read_c_string_into(vm->reader, strings, MAX_CHARACTERS, g_string_truncate(texts[i], 0));
            strings += texts[i]->len + 1;
            g_autofree char *valid = g_utf8_make_valid(texts[i]->str, -1);
            g_string_assign(texts[i], valid);
        }
        property_add(listing, true);
    }
    return true;
}

static bool props_run(Call *call, GError **error) {
    Vm *vm = call->vm;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    Listing listing = {call, seen, name, value};
    struct oopvm_segment header;
    if (oopvm_header_read(vm, &header))
        return oopvm_properties_add(&listing, header.properties, error);
    Oop properties;
    if (!system_field_read(vm, "props", &properties))
        return fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    for (int depth = 0; depth < MAX_DEFAULTS; depth++) {
        Oop these = properties;
        if (!map_add(&listing, &these, error))
            return false;
        if (!oop_follow(vm, &these, "defaults", &properties))
            break;
    }
    return true;
}

const Command props_command = {
    .name = "props",
    .arguments = "[NAME]",
    .most_arguments = 1,
    .summary = "List the system properties, or those whose name holds NAME",
    .example = "props 4711 java.vm",
    .columns = columns,
    .sort = "name",
    .run = props_run,
};
