#include "model/collections/scans.h"

#include "model/loader.h"
#include "model/value.h"

#include <string.h>

enum { LONGEST_VIA_STEPS = 16, DEEPEST_TREE = 64 };

char *field_choose(Vm *vm, const Oop *object, const char *alternatives) {
    g_auto(GStrv) names = g_strsplit(alternatives ?: "", "|", 0);
    for (char **name = names; *name; name++) {
        g_autofree char *first = g_strndup(*name, strcspn(*name, "."));
        if (field_in_instance(vm, object->klass, first))
            return g_strdup(*name);
    }
    return NULL;
}

bool fields_follow(Vm *vm, const Oop *object, const char *steps, Oop *end) {
    g_auto(GStrv) names = g_strsplit(steps, ".", 0);
    *end = *object;
    for (char **name = names; *name; name++)
        if (!oop_follow(vm, end, *name, end))
            return false;
    return true;
}

static Address reference_in(Vm *vm, const Oop *holder, const char *name) {
    const Field *field = name ? field_in_instance(vm, holder->klass, name) : NULL;
    return field && field->type == TYPE_REFERENCE ? oop_load(vm, holder->address + field->offset) : 0;
}

static bool scan_goes_on(const Scan *scan) {
    return scan->index < scan->end && !reader_has_fault(scan->vm->reader) && !progress_is_cancelled(scan->vm->progress);
}

static bool scan_skips(Scan *scan) {
    return scan->index++ < scan->first;
}

// Takes ownership of `via`, a path that starts at the store.
static void element_add(Scan *scan, Address item, Address mapped, char *via) {
    g_autofree char *steps = via;
    bool is_map = collection_is_map(scan->collection);
    Element element = {is_map ? item : 0, is_map ? mapped : item,
                       steps ? g_strconcat(scan->collection->via, steps, NULL) : NULL};
    g_array_append_val(scan->elements, element);
}

static bool array_open(const Scan *scan, const char *field, Oop *array) {
    return fields_follow(scan->vm, &scan->collection->store, field, array) && array->klass->kind == KLASS_ARRAY &&
           array->klass->element_type == TYPE_REFERENCE;
}

static Address slot_load(const Scan *scan, const Oop *array, uint64_t index) {
    return index < array->length ? oop_load(scan->vm, oop_element_address(array, index)) : 0;
}

static void ring_scan(Scan *scan, const Oop *array, uint64_t head, uint64_t count) {
    scan->index = MIN(scan->first, count);
    for (; scan->index < count && scan_goes_on(scan); scan->index++) {
        uint64_t slot = (head + scan->index) % array->length;
        element_add(scan, slot_load(scan, array, slot), 0,
                    g_strdup_printf(".%s[%" PRIu64 "]", scan->collection->shape->store, slot));
    }
}

void scan_array(Scan *scan) {
    Oop array;
    if (array_open(scan, scan->collection->shape->store, &array))
        ring_scan(scan, &array, 0, MIN((uint64_t)scan->collection->size, array.length));
}

void scan_ring(Scan *scan) {
    const Collection *collection = scan->collection;
    Oop array;
    if (!array_open(scan, collection->shape->store, &array) || array.length == 0)
        return;
    uint64_t head = (uint64_t)oop_integer(scan->vm, &collection->store, collection->shape->link, 0) % array.length;
    uint64_t tail = (uint64_t)oop_integer(scan->vm, &collection->store, "tail", 0) % array.length;
    ring_scan(scan, &array, head,
              collection->shape->size ? MIN((uint64_t)collection->size, array.length)
                                      : (tail + array.length - head) % array.length);
}

// `via` is the path from the store to the node, or NULL.
static void node_add(Scan *scan, const Oop *node, const GString *via) {
    const CollectionShape *shape = scan->collection->shape;
    if (scan_skips(scan))
        return;
    g_autofree char *mapped = field_choose(scan->vm, node, shape->mapped);
    const char *last = collection_is_map(scan->collection) ? mapped : shape->item;
    element_add(scan, reference_in(scan->vm, node, shape->item), reference_in(scan->vm, node, mapped),
                via && last ? g_strdup_printf("%s.%s", via->str, last) : NULL);
}

static bool node_is_empty(const Scan *scan, const Oop *node) {
    const CollectionShape *shape = scan->collection->shape;
    g_autofree char *mapped = field_choose(scan->vm, node, shape->mapped);
    return !reference_in(scan->vm, node, shape->item) || (mapped && !reference_in(scan->vm, node, mapped));
}

// A chain that is being changed, or is damaged, may lead in a circle, which Brent's method finds.
static void chain_scan(Scan *scan, Oop node, GString *via) {
    const char *link = scan->collection->shape->link;
    Address landmark = 0;
    for (uint64_t steps = 1; scan_goes_on(scan) && node.address != landmark; steps++) {
        if (!scan->collection->shape->is_sparse || !node_is_empty(scan, &node))
            node_add(scan, &node, steps <= LONGEST_VIA_STEPS ? via : NULL);
        if (steps < LONGEST_VIA_STEPS)
            g_string_append_printf(via, ".%s", link);
        landmark = steps & (steps - 1) ? landmark : node.address;
        if (!oop_follow(scan->vm, &node, link, &node))
            return;
    }
}

void scan_chain(Scan *scan) {
    const CollectionShape *shape = scan->collection->shape;
    g_autoptr(GString) via = g_string_append(g_string_new("."), shape->store);
    Oop first;
    if (fields_follow(scan->vm, &scan->collection->store, shape->store, &first))
        chain_scan(scan, first, via);
}

// A bucket of a ConcurrentHashMap (java/util/concurrent/ConcurrentHashMap.java, JDK 8 and later) may start with a
// special node. ForwardingNode.nextTable holds the two halves of a bucket that a resize has split, TreeBin.first lists
// the nodes of a tree, and a ReservationNode is a placeholder during computeIfAbsent.
static void bucket_scan(Scan *scan, const Oop *table, const char *table_name, uint64_t index, int forwards_left) {
    Oop node;
    Oop next_table;
    if (!oop_read(scan->vm, slot_load(scan, table, index), &node))
        return;
    g_autoptr(GString) via = g_string_new(NULL);
    g_string_printf(via, ".%s[%" PRIu64 "]", table_name, index);
    if (g_str_has_suffix(node.klass->name, "ConcurrentHashMap$ForwardingNode")) {
        for (uint64_t half = 0;
             forwards_left > 0 && half < 2 && oop_follow(scan->vm, &node, "nextTable", &next_table) &&
             next_table.klass->element_type == TYPE_REFERENCE;
             half++)
            bucket_scan(scan, &next_table, "nextTable", index + half * table->length, forwards_left - 1);
    } else if (g_str_has_suffix(node.klass->name, "ConcurrentHashMap$TreeBin")) {
        if (oop_follow(scan->vm, &node, "first", &node))
            chain_scan(scan, node, g_string_append(via, ".first"));
    } else if (!g_str_has_suffix(node.klass->name, "ConcurrentHashMap$ReservationNode")) {
        chain_scan(scan, node, via);
    }
}

void scan_buckets(Scan *scan) {
    enum { MAX_FORWARDS = 4 };
    const char *name = scan->collection->shape->store;
    Oop table;
    if (!array_open(scan, name, &table))
        return;
    for (uint64_t i = 0; i < table.length && scan_goes_on(scan); i++)
        bucket_scan(scan, &table, name, i, MAX_FORWARDS);
}

static void subtree_scan(Scan *scan, const Oop *parent, const char *side, GString *via, int depth) {
    Oop node;
    if (depth > DEEPEST_TREE || !scan_goes_on(scan) || !oop_follow(scan->vm, parent, side, &node))
        return;
    size_t length = via->len;
    g_string_append_printf(via, ".%s", side);
    subtree_scan(scan, &node, "left", via, depth + 1);
    if (scan_goes_on(scan))
        node_add(scan, &node, via);
    subtree_scan(scan, &node, "right", via, depth + 1);
    g_string_truncate(via, length);
}

void scan_tree(Scan *scan) {
    g_autoptr(GString) via = g_string_new(NULL);
    subtree_scan(scan, &scan->collection->store, scan->collection->shape->store, via, 0);
}

void scan_probed(Scan *scan) {
    const CollectionShape *shape = scan->collection->shape;
    uint64_t stride = g_str_equal(shape->kind, "map") ? 2 : 1;
    Oop table;
    if (!array_open(scan, shape->store, &table))
        return;
    for (uint64_t i = 0; i < table.length && scan_goes_on(scan); i += stride) {
        Address item = slot_load(scan, &table, i);
        if (item && !scan_skips(scan))
            element_add(scan, item, slot_load(scan, &table, i + 1),
                        g_strdup_printf(".%s[%" PRIu64 "]", shape->store, i + collection_is_map(scan->collection)));
    }
}

// List12.e1 and Set12.e1 (java/util/ImmutableCollections.java) are unused with one element. They are then null up to
// JDK 14, and ImmutableCollections.EMPTY since JDK 15.
static Address absence_marker(Vm *vm) {
    g_autoptr(GPtrArray) loaded = klasses_loaded(vm);
    POINTERS_FOREACH (const Klass, klass, loaded) {
        const Field *field =
            g_str_equal(klass->name, "java.util.ImmutableCollections") ? field_find(vm, klass, "EMPTY") : NULL;
        if (field)
            return oop_load(vm, klass_mirror(vm, klass) + field->offset);
    }
    return 0;
}

void scan_fields(Scan *scan) {
    const CollectionShape *shape = scan->collection->shape;
    const Oop *store = &scan->collection->store;
    Oop second;
    if (!shape->item)
        return;
    g_autoptr(GString) via = g_string_new(NULL);
    node_add(scan, store, via);
    if (!shape->link || !scan_goes_on(scan) || !oop_follow(scan->vm, store, shape->link, &second))
        return;
    if ((second.klass->super || second.address != absence_marker(scan->vm)) && !scan_skips(scan))
        element_add(scan, second.address, 0, g_strconcat(".", shape->link, NULL));
}

// EnumMap.vals (java/util/EnumMap.java, JDK 8 and later) is indexed by ordinal, as EnumMap.keyUniverse is. A null value
// is stored as EnumMap.NULL, the only instance of EnumMap$1.
void scan_enum_map(Scan *scan) {
    Oop keys;
    Oop values;
    if (!array_open(scan, "keyUniverse", &keys) || !array_open(scan, "vals", &values))
        return;
    for (uint64_t i = 0; i < values.length && scan_goes_on(scan); i++) {
        Oop value;
        if (!oop_read(scan->vm, slot_load(scan, &values, i), &value) || scan_skips(scan))
            continue;
        bool is_null = g_str_equal(value.klass->name, "java.util.EnumMap$1");
        element_add(scan, slot_load(scan, &keys, i), is_null ? 0 : value.address,
                    g_strdup_printf(".vals[%" PRIu64 "]", i));
    }
}

// RegularEnumSet.elements (java/util/RegularEnumSet.java, JDK 8 and later) has a bit for each of EnumSet.universe.
void scan_enum_set(Scan *scan) {
    uint64_t bits = oop_integer(scan->vm, &scan->collection->store, "elements", 0);
    Oop universe;
    if (!array_open(scan, "universe", &universe))
        return;
    for (unsigned i = 0; i < 64 && scan_goes_on(scan); i++)
        if (bits >> i & 1 && !scan_skips(scan))
            element_add(scan, slot_load(scan, &universe, i), 0, g_strdup_printf(".universe[%u]", i));
}
