// The lists of loaders and classes: ClassLoaderDataGraph::_head and ClassLoaderData::_klasses.
#include "backends/hotspot/metadata/klass.h"

enum { MAX_CLASSES = 4 * 1000 * 1000 };

// A Klass is listed from its allocation on. One that never becomes loaded lost a race, or served a redefinition.
static bool is_loaded(Vm *vm, const ListedClass *listed) {
    return listed->is_array || read_u8(vm->reader, listed->address + hotspot(vm)->at.instance_klass.init_state);
}

static bool within_limit(Vm *vm, unsigned steps) {
    if (steps > MAX_CLASSES)
        reader_fault(vm->reader, "the list of classes does not end");
    return !reader_has_fault(vm->reader);
}

// The bootstrap loader's ClassLoaderData is the oldest. A list that ends elsewhere has led into the loaders that are
// being unloaded.
bool hotspot_loader_data_next(Vm *vm, LoaderCursor *cursor) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address last = cursor->loader_data;
    cursor->loader_data = read_address(vm->reader, last ? last + at->loader_data.next : at->loader_data.head);
    if (cursor->loader_data)
        return within_limit(vm, cursor->steps++);
    Address object = at->object_klass == ABSENT ? 0 : read_address(vm->reader, at->object_klass);
    if (object && last != read_address(vm->reader, object + at->klass.loader_data))
        reader_fault(vm->reader, "the list of class loaders ends early");
    return false;
}

static ListedClass listed_read(Vm *vm, Address klass) {
    const CoreOffsets *at = &hotspot(vm)->at;
    return (ListedClass){klass, read_address(vm->reader, klass + at->klass.loader_data),
                         (int32_t)read_u32(vm->reader, klass + at->klass.layout_helper) < 0};
}

static void list_by_loader(Vm *vm, ClassVisit *visit, void *data) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Reader *reader = vm->reader;
    unsigned steps = 0;
    for (LoaderCursor cursor = {0}; hotspot_loader_data_next(vm, &cursor);) {
        Address loader = cursor.loader_data;
        for (Address klass = read_address(reader, loader + at->loader_data.klasses); klass && within_limit(vm, ++steps);
             klass = read_address(reader, klass + at->klass.next_link)) {
            ListedClass listed = listed_read(vm, klass);
            if (vm->target->running && (listed.loader_data != loader || !is_loaded(vm, &listed))) {
                // The ClassLoaderData may be newer than the cached page, which then lacks its link too.
                reader_refresh(reader);
                listed = listed_read(vm, klass);
            }
            if (listed.loader_data != loader)
                reader_fault(reader, "the Klass at " ADDRESS_FORMAT " is not its loader's", klass);
            else if (is_loaded(vm, &listed))
                visit(vm, &listed, data);
        }
    }
}

typedef struct {
    uint64_t array_klass, higher_dimension;
} ArrayLinks;

BINDINGS(array_links_bindings) = {
    {offsetof(ArrayLinks, array_klass), "InstanceKlass::_array_klasses"},
    {offsetof(ArrayLinks, higher_dimension), "ArrayKlass::_higher_dimension"},
    {0},
};
static const PartType array_links_part = {.size = sizeof(ArrayLinks), .bindings = array_links_bindings};

static void pending_add(GArray *pending, GHashTable *seen, Address klass) {
    if (klass && g_hash_table_add(seen, GSIZE_TO_POINTER(klass)))
        g_array_append_val(pending, klass);
}

// JDK 8 exports only the tree of subclasses, in which interfaces hang from Object too. Most arrays are not in it.
static void list_by_inheritance(Vm *vm, ClassVisit *visit, void *data) {
    const CoreOffsets *at = &hotspot(vm)->at;
    const ArrayLinks *links = vm_part_or_fault(vm, &array_links_part);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Address));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    pending_add(pending, seen, read_address(vm->reader, at->object_klass));
    for (guint i = 0; i < pending->len && within_limit(vm, i); i++) {
        Address address = g_array_index(pending, Address, i);
        const Klass *klass = klass_probe_afresh(vm, address);
        pending_add(pending, seen, read_address(vm->reader, address + at->klass.subklass));
        pending_add(pending, seen, read_address(vm->reader, address + at->klass.next_sibling));
        if (!klass)
            continue;
        ListedClass listed = {address, klass->loader_data, klass->kind == KLASS_ARRAY};
        if (is_loaded(vm, &listed))
            visit(vm, &listed, data);
        pending_add(
            pending, seen,
            read_address(vm->reader, address + (listed.is_array ? links->higher_dimension : links->array_klass)));
    }
}

typedef struct {
    GHashTable *refined;
    ClassVisit *visit;
    void *data;
} RefinedFilter;

static void refined_add(Vm *vm, const ListedClass *listed, void *refined) {
    if (listed->is_array)
        g_hash_table_add(refined, GSIZE_TO_POINTER(klass_refined_from(vm, listed->address)));
}

static void unless_refined(Vm *vm, const ListedClass *listed, void *data) {
    const RefinedFilter *filter = data;
    if (!g_hash_table_contains(filter->refined, GSIZE_TO_POINTER(listed->address)))
        filter->visit(vm, listed, filter->data);
}

void hotspot_classes_visit(Vm *vm, ClassVisit *visit, void *data) {
    if (hotspot(vm)->at.klass.next_link == ABSENT) {
        list_by_inheritance(vm, visit, data);
    } else if (hotspot(vm)->at.klass.reference_array_kind == ABSENT) {
        list_by_loader(vm, visit, data);
    } else {
        g_autoptr(GHashTable) refined = g_hash_table_new(NULL, NULL);
        list_by_loader(vm, refined_add, refined);
        list_by_loader(vm, unless_refined, &(RefinedFilter){refined, visit, data});
    }
}
