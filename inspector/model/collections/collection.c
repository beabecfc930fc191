#include "model/collections/scans.h"

#include <string.h>

#define PACKAGE "java.util."

enum { MAX_WRAPPERS = 6, MAX_COUNTED = 10 * 1000, MAX_COUNTER_CELLS = 4096 };

// Each row names private fields of a class in java/util/CLASS.java, and holds from JDK 8 on, or from the JDK that added
// the class. The exceptions are noted. A class's own row is tried before its superclass's, and a row whose store it
// lacks is skipped.
static const CollectionShape shapes[] = {
    {"ArrayList", "list", scan_array, "elementData", .size = "size"},
    {"Vector", "list", scan_array, "elementData", .size = "elementCount"},
    {"Arrays$ArrayList", "list", scan_array, .store = "a"},
    {"concurrent.CopyOnWriteArrayList", "list", scan_array, .store = "array"},
    {"ImmutableCollections$ListN", "list", scan_array, .store = "elements"},
    {"PriorityQueue", "queue", scan_array, "queue", .size = "size"},
    {"concurrent.PriorityBlockingQueue", "queue", scan_array, "queue", .size = "size"},
    {"ArrayDeque", "queue", scan_ring, "elements", .link = "head"},
    {"concurrent.ArrayBlockingQueue", "queue", scan_ring, "items", "count", .link = "takeIndex"},

    {"LinkedList", "list", scan_chain, "first", "size", "next", .item = "item"},
    {"concurrent.LinkedBlockingDeque", "queue", scan_chain, "first", "count", "next", .item = "item",
     .is_sparse = true},
    {"concurrent.LinkedBlockingQueue", "queue", scan_chain, "head", "count.value", "next", .item = "item",
     .is_sparse = true},
    {"concurrent.ConcurrentLinkedQueue", "queue", scan_chain, "head", NULL, "next", .item = "item", .is_sparse = true},
    // Node.value became Node.val in JDK 10.
    {"concurrent.ConcurrentSkipListMap", "map", scan_chain, "head.node", NULL, "next", "key", "val|value",
     .is_sparse = true},
    {"LinkedHashMap", "map", scan_chain, "head", "size", "after", "key", .mapped = "value"},
    {"HashMap", "map", scan_buckets, "table", "size", "next", "key", .mapped = "value"},
    {"Hashtable", "map", scan_buckets, "table", "count", "next", "key", .mapped = "value"},
    {"WeakHashMap", "map", scan_buckets, "table", "size", "next", "referent", .mapped = "value"},
    {"concurrent.ConcurrentHashMap", "map", scan_buckets, "table", "baseCount", "next", "key", .mapped = "val"},
    {"TreeMap", "map", scan_tree, "root", "size", NULL, "key", .mapped = "value"},

    {"IdentityHashMap", "map", scan_probed, "table", .size = "size"},
    {"ImmutableCollections$MapN", "map", scan_probed, "table", .size = "size"},
    {"ImmutableCollections$SetN", "set", scan_probed, "elements", .size = "size"},
    {"EnumMap", "map", scan_enum_map, "vals", .size = "size"},
    {"RegularEnumSet", "set", scan_enum_set, .store = "elements"},
    {"ImmutableCollections$List12", "list", scan_fields, .link = "e1", .item = "e0"},
    {"ImmutableCollections$Set12", "set", scan_fields, .link = "e1", .item = "e0"},
    // JDK 9 and 10 have a class for each small size.
    {"ImmutableCollections$List0", "list", .scan = scan_fields},
    {"ImmutableCollections$List1", "list", scan_fields, .item = "e0"},
    {"ImmutableCollections$List2", "list", scan_fields, .link = "e1", .item = "e0"},
    {"ImmutableCollections$Set0", "set", .scan = scan_fields},
    {"ImmutableCollections$Set1", "set", scan_fields, .item = "e0"},
    {"ImmutableCollections$Set2", "set", scan_fields, .link = "e1", .item = "e0"},
    {"ImmutableCollections$Map0", "map", .scan = scan_fields},
    {"ImmutableCollections$Map1", "map", scan_fields, .item = "k0", .mapped = "v0"},
    {"Collections$SingletonList", "list", scan_fields, .item = "element"},
    {"Collections$SingletonSet", "set", scan_fields, .item = "element"},
    {"Collections$SingletonMap", "map", scan_fields, .item = "k", .mapped = "v"},
    {"Collections$EmptyList", "list", .scan = scan_fields},
    {"Collections$EmptySet", "set", .scan = scan_fields},
    {"Collections$EmptyMap", "map", .scan = scan_fields},

    // A wrapper without a kind takes the kind of the collection that it wraps. A set around a map holds its keys.
    {"HashSet", "set", .store = "map"},
    {"TreeSet", "set", .store = "m"},
    {"Properties", .store = "map"}, // since JDK 9; before that it is a plain Hashtable
    {"Collections$SetFromMap", "set", .store = "m"},
    {"concurrent.ConcurrentSkipListSet", "set", .store = "m"},
    {"concurrent.ConcurrentHashMap$KeySetView", "set", .store = "map"},
    {"concurrent.CopyOnWriteArraySet", "set", .store = "al"},
    {"Collections$UnmodifiableCollection", .store = "c"},
    {"Collections$SynchronizedCollection", .store = "c"},
    {"Collections$CheckedCollection", .store = "c"},
    {"Collections$UnmodifiableMap", .store = "m"},
    {"Collections$SynchronizedMap", .store = "m"},
    {"Collections$CheckedMap", .store = "m"},
    // oopvm's own
    {"Immutables$CollectionView", .store = "base"},
    {"Immutables$ListView", .store = "base"},
    {"Immutables$MapView", .store = "base"},
    {"Locked$LockedCollection", .store = "base"},
    {"Locked$LockedMap", .store = "base"},
};

static bool is_shape_of(const CollectionShape *shape, const Klass *klass) {
    return g_str_has_prefix(klass->name, PACKAGE) && g_str_equal(klass->name + strlen(PACKAGE), shape->class_name);
}

static const CollectionShape *shape_of(Vm *vm, const Oop *object) {
    const Klass *klass = object->klass->kind == KLASS_INSTANCE ? object->klass : NULL;
    for (int depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++, klass = klass_super(vm, klass)) {
        for (size_t i = 0; g_str_has_prefix(klass->name, PACKAGE) && i < G_N_ELEMENTS(shapes); i++) {
            if (!is_shape_of(&shapes[i], klass))
                continue;
            g_autofree char *store = field_choose(vm, object, shapes[i].store);
            if (store || !shapes[i].store)
                return &shapes[i];
        }
    }
    return NULL;
}

// The size of a ConcurrentHashMap is baseCount plus the value of each of its counterCells (see its sumCount method).
static int64_t counter_cells_sum(Vm *vm, const Oop *map) {
    Oop cells;
    Oop cell;
    int64_t sum = 0;
    if (!oop_follow(vm, map, "counterCells", &cells) || cells.klass->element_type != TYPE_REFERENCE)
        return 0;
    for (uint32_t i = 0; i < MIN(cells.length, MAX_COUNTER_CELLS); i++)
        if (oop_read(vm, oop_load(vm, oop_element_address(&cells, i)), &cell))
            sum += (int32_t)oop_integer(vm, &cell, "value", 0);
    return sum;
}

static int64_t size_read(Vm *vm, const Collection *collection) {
    const CollectionShape *shape = collection->shape;
    const char *dot = shape->size ? strrchr(shape->size, '.') : NULL;
    g_autofree char *steps = dot ? g_strndup(shape->size, dot - shape->size) : g_strdup("");
    Oop holder;
    if (shape->size && fields_follow(vm, &collection->store, steps, &holder)) {
        int64_t size = (int32_t)oop_integer(vm, &holder, dot ? dot + 1 : shape->size, 0);
        size += g_str_equal(shape->size, "baseCount") ? counter_cells_sum(vm, &holder) : 0;
        return MAX(size, 0);
    }
    // Skipping all of an array costs nothing.
    bool is_direct = shape->scan == scan_array || shape->scan == scan_ring;
    Scan scan = {vm, collection, .first = UINT64_MAX, .end = MAX_COUNTED};
    shape->scan(&scan);
    return is_direct || scan.index < scan.end ? (int64_t)scan.index : -1;
}

bool collection_open(Vm *vm, const Oop *object, Collection *collection) {
    *collection = (Collection){.size = -1, .store = *object};
    for (int wrappers = 0; wrappers <= MAX_WRAPPERS; wrappers++) {
        const CollectionShape *shape = collection->shape = shape_of(vm, &collection->store);
        if (!shape)
            return false;
        collection->kind = collection->kind ?: shape->kind;
        if (shape->scan) {
            collection->size = size_read(vm, collection);
            return true;
        }
        g_strlcat(collection->via, ".", sizeof collection->via);
        g_strlcat(collection->via, shape->store, sizeof collection->via);
        if (!oop_follow(vm, &collection->store, shape->store, &collection->store))
            return false;
    }
    return false;
}

bool collection_is_map(const Collection *collection) {
    return g_str_equal(collection->kind, "map");
}

static void element_clear(void *element) {
    g_free(((Element *)element)->via);
}

GArray *collection_elements(Vm *vm, const Collection *collection, uint64_t first, uint64_t count) {
    Scan scan = {vm, collection, 0, first, first + count, g_array_new(FALSE, FALSE, sizeof(Element))};
    g_array_set_clear_func(scan.elements, element_clear);
    scan.end = MIN(scan.end, (uint64_t)collection->size);
    collection->shape->scan(&scan);
    return scan.elements;
}

// A LinkedHashMap is read along its chain, but has HashMap's table too.
bool collection_backing(Vm *vm, const Klass *klass, CollectionBacking *backing) {
    for (int depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++, klass = klass_super(vm, klass)) {
        for (const CollectionShape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
            bool hashed = shape->scan == scan_buckets;
            bool grows =
                hashed || (shape->scan == scan_array && shape->size) || (shape->scan == scan_ring && !shape->size);
            if (!grows || !is_shape_of(shape, klass))
                continue;
            *backing = (CollectionBacking){field_find(vm, klass, shape->store),
                                           shape->size ? field_find(vm, klass, shape->size) : NULL, hashed};
            return backing->array != NULL;
        }
    }
    return false;
}
