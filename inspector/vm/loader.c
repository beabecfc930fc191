#include "vm/loader.h"

#include "vm/value.h"

enum { MAX_CLASSES = 4 * 1000 * 1000, NAMING_ATTEMPTS = 5 };

// A Klass is listed from its allocation on. One that never becomes loaded lost a race, or served a redefinition.
static void klass_add_if_loaded(Vm *vm, Address address, GPtrArray *klasses) {
    const Klass *klass = klass_probe(vm, address);
    if (klass &&
        (klass->kind == KLASS_ARRAY || read_u8(vm->reader, address + vm->dialect.at.instance_klass.init_state)))
        g_ptr_array_add(klasses, (void *)klass);
}

static bool within_limit(Vm *vm, unsigned steps) {
    if (steps > MAX_CLASSES)
        reader_fault(vm->reader, "the list of classes does not end");
    return !reader_has_fault(vm->reader);
}

static void list_by_loader(Vm *vm, GPtrArray *klasses) {
    const CoreOffsets *at = &vm->dialect.at;
    Reader *reader = vm->reader;
    unsigned steps = 0;
    for (Address loader = read_address(reader, at->loader_data.head); loader && within_limit(vm, ++steps);
         loader = read_address(reader, loader + at->loader_data.next))
        for (Address klass = read_address(reader, loader + at->loader_data.klasses); klass && within_limit(vm, ++steps);
             klass = read_address(reader, klass + at->klass.next_link))
            klass_add_if_loaded(vm, klass, klasses);
}

// JDK 8 exports only the tree of subclasses, in which interfaces and arrays hang from Object too.
static void list_by_inheritance(Vm *vm, GPtrArray *klasses) {
    const CoreOffsets *at = &vm->dialect.at;
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Address));
    g_array_append_vals(pending, &(Address){read_address(vm->reader, at->object_klass)}, 1);
    for (guint i = 0; i < pending->len && within_limit(vm, i); i++) {
        Address klass = g_array_index(pending, Address, i);
        klass_add_if_loaded(vm, klass, klasses);
        Address relatives[] = {read_address(vm->reader, klass + at->klass.subklass),
                               read_address(vm->reader, klass + at->klass.next_sibling)};
        for (size_t k = 0; k < G_N_ELEMENTS(relatives); k++)
            if (relatives[k])
                g_array_append_val(pending, relatives[k]);
    }
}

GPtrArray *klasses_loaded(Vm *vm) {
    GPtrArray *klasses = g_ptr_array_new();
    if (vm->dialect.at.klass.next_link != ABSENT)
        list_by_loader(vm, klasses);
    else
        list_by_inheritance(vm, klasses);
    return klasses;
}

struct LoaderNames {
    Vm *vm;
    GHashTable *by_loader_data;
};

LoaderNames *loader_names_new(Vm *vm) {
    LoaderNames *names = g_new(LoaderNames, 1);
    *names = (LoaderNames){vm, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return names;
}

void loader_names_free(LoaderNames *names) {
    g_hash_table_unref(names->by_loader_data);
    g_free(names);
}

static char *name_read(Vm *vm, Address loader_data) {
    static const struct {
        const char *class_name, *name;
    } built_in[] = {
        {"jdk.internal.loader.ClassLoaders$AppClassLoader", "app"},
        {"jdk.internal.loader.ClassLoaders$PlatformClassLoader", "platform"},
        {"sun.misc.Launcher$AppClassLoader", "app"},
        {"sun.misc.Launcher$ExtClassLoader", "platform"},
    };
    Address slot = loader_data + vm->dialect.at.loader_data.class_loader;
    Oop loader;
    if (!loader_data || !oop_read(vm, oop_load_root(vm, slot, vm->dialect.loader_in_handle), &loader))
        return g_strdup("bootstrap");
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (g_str_equal(loader.klass->name, built_in[i].class_name))
            return g_strdup(built_in[i].name);
    // A hidden class has loader data of its own; the loader's injected field names the one that they have in common.
    return g_strdup_printf("%s@%" PRIx64, loader.klass->name,
                           oop_integer(vm, &loader, "loader_data", (int64_t)loader_data));
}

static char *name_read_between_collections(Vm *vm, Address loader_data) {
    for (int attempts = 1;; attempts++) {
        char *name = name_read(vm, loader_data);
        if (instant_holds(vm)) {
            vm->instant.holds_oops = false;
            return name;
        }
        if (attempts == NAMING_ATTEMPTS || !instant_advance(vm))
            return name; // the attempt holds stale addresses now, and so is torn
        reader_check(vm->reader, NULL);
        g_free(name);
    }
}

const char *loader_name(LoaderNames *names, Address loader_data) {
    Vm *vm = names->vm;
    char *name = g_hash_table_lookup(names->by_loader_data, GSIZE_TO_POINTER(loader_data));
    if (!name) {
        bool may_advance = !vm->instant.holds_oops && !reader_has_fault(vm->reader);
        name = may_advance ? name_read_between_collections(vm, loader_data) : name_read(vm, loader_data);
        g_hash_table_insert(names->by_loader_data, GSIZE_TO_POINTER(loader_data), name);
    }
    return name;
}
