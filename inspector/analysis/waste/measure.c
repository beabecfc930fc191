#include "analysis/waste/measure.h"

#include "analysis/object_layout.h"
#include "model/collections/collection.h"
#include "model/value.h"

#include <libdeflate.h>

typedef enum { ROLE_PLAIN, ROLE_STRING, ROLE_PRIMITIVES, ROLE_COLLECTION, ROLE_BOX, ROLE_DIRECT_BUFFER } Role;

// What to look at in the instances of a class.
typedef struct {
    Role role;
    uint32_t reference; // the offset of a string's or a collection's array, or of a buffer's cleaner
    uint32_t number;    // of a string's coder, a collection's size or a buffer's capacity; 0 if it has none
    uint32_t lost;      // an instance's padding, or what a box takes beyond a primitive field
    bool hashed;
} Habit;

struct Measurer {
    const Graph *graph;
    const Rank *parents;
    Habit *habits; // by Klass.index
    Bulk seen;     // an open hash table of contents: in each word a Content's tag, and its array's Position
};

static uint32_t offset_of(Vm *vm, const Klass *klass, const char *name) {
    const Field *field = field_find(vm, klass, name);
    return field && !field_is_static(field) && field->offset + field->bytes <= klass->fixed_bytes ? field->offset : 0;
}

static uint32_t padding_of(Vm *vm, const Klass *klass) {
    g_autoptr(GArray) parts = object_parts(vm, &(Oop){.klass = klass, .size = oop_size(&vm->format, klass, 0)});
    uint32_t lost = 0;
    for (const ObjectPart *part = (ObjectPart *)parts->data; part < (ObjectPart *)parts->data + parts->len; part++)
        lost += part->kind == PART_GAP || part->kind == PART_PADDING ? part->bytes : 0;
    return lost;
}

static Habit habit_of(Vm *vm, const Klass *klass) {
    CollectionBacking backing;
    const Field *boxed = box_field(vm, klass);
    if (klass->kind != KLASS_INSTANCE)
        return (Habit){.role = klass->kind == KLASS_ARRAY && klass->element_type != TYPE_REFERENCE ? ROLE_PRIMITIVES
                                                                                                   : ROLE_PLAIN};
    if (boxed)
        return (Habit){ROLE_BOX, .lost = oop_size(&vm->format, klass, 0) + vm->format.reference_bytes - boxed->bytes};
    Habit habit = {.lost = padding_of(vm, klass)};
    if (g_str_equal(klass->name, "java.lang.String"))
        habit = (Habit){ROLE_STRING, offset_of(vm, klass, "value"), offset_of(vm, klass, "coder"), .lost = habit.lost};
    else if (klass_extends(vm, klass, "java.nio.DirectByteBuffer"))
        habit = (Habit){ROLE_DIRECT_BUFFER, offset_of(vm, klass, "cleaner"), offset_of(vm, klass, "capacity"),
                        .lost = habit.lost};
    else if (collection_backing(vm, klass, &backing))
        habit = (Habit){ROLE_COLLECTION, backing.array->offset, backing.size ? backing.size->offset : 0, habit.lost,
                        backing.hashed};
    return habit.reference ? habit : (Habit){.lost = habit.lost};
}

Measurer *measurer_new(Graph *graph, const Rank *parents, GError **error) {
    g_autoptr(Measurer) measurer = g_new(Measurer, 1);
    *measurer = (Measurer){graph, parents, .habits = g_new0(Habit, graph->tallies->len)};
    uint64_t comparable = 1;
    for (guint i = 0; i < graph->tallies->len; i++) {
        uint64_t instances = g_array_index(graph->tallies, Tally, i).instances;
        if (instances)
            measurer->habits[i] = habit_of(graph->vm, klass_by_index(graph->vm, i));
        comparable +=
            measurer->habits[i].role == ROLE_STRING || measurer->habits[i].role == ROLE_PRIMITIVES ? instances : 0;
    }
    size_t slots = comparable + comparable / 2;
    return bulk_resize(&measurer->seen, slots * sizeof(uint64_t), graph->heap->scratch, error)
               ? g_steal_pointer(&measurer)
               : NULL;
}

void measurer_free(Measurer *measurer) {
    g_free(measurer->habits);
    bulk_clear(&measurer->seen);
    g_free(measurer);
}

// The array in the object's field, and what of it is the object's alone. `bytes` is NULL if there is none.
typedef struct {
    Position position;
    const uint8_t *bytes;
    const Klass *klass;
    uint32_t length;
    uint64_t own_size;
} Store;

ALWAYS_INLINE Store store_of_array(const Measurer *measurer, const FrozenObject *array) {
    const Shape *shape = array->shape;
    if (!shape->element_bytes)
        return (Store){0};
    return (Store){array->position, array->bytes + shape->fixed_bytes, shape->klass,
                   header_array_length(measurer->graph->heap->header, array->bytes), array->size};
}

ALWAYS_INLINE Store store_read(const Measurer *measurer, const Measured *holder, uint32_t offset) {
    const Graph *graph = measurer->graph;
    uint64_t stored = reference_stored(holder->object.shape->map, holder->object.bytes + offset);
    Position position = graph_position(graph, stored ? reference_decode(graph->heap, stored) : 0);
    Node node = position == NO_POSITION ? NO_NODE : numbering_rank(&graph->numbering, position);
    if (node == NO_NODE || tree_reach(graph->tree, node) != REACH_STRONG)
        return (Store){0};
    FrozenObject array = frozen_object_at(graph->heap, position);
    Store store = store_of_array(measurer, &array);
    store.own_size *= measurer->parents[tree_rank(graph->tree, node)] == holder->rank;
    return store;
}

// The role of an object's immediate dominator.
static Role role_above(const Measurer *measurer, Rank rank) {
    Rank parent = measurer->parents[rank];
    return parent == ROOT_RANK ? ROLE_PLAIN : measurer->habits[measurer->graph->tree->types[parent]].role;
}

// Two strings or arrays are equal if their tags and their stores' classes and elements are.
typedef struct {
    Store store;
    uint64_t tag; // the bits of a word above a Position: some of the hash, and a Flavour
    size_t slot;
} Content;

typedef enum { FLAVOUR_ARRAY = 1, FLAVOUR_STRING, FLAVOUR_WIDE_STRING } Flavour;

static size_t store_bytes(const Store *store) {
    return (size_t)store->length * store->klass->element_bytes;
}

// It fetches the slot, which will be needed soon. False if there is nothing to compare.
static bool content_find(const Measurer *measurer, const Measured *measured, const Habit *habit, Content *content) {
    Flavour flavour = FLAVOUR_ARRAY;
    if (habit->role == ROLE_STRING) {
        content->store = store_read(measurer, measured, habit->reference);
        flavour = habit->number && measured->object.bytes[habit->number] ? FLAVOUR_WIDE_STRING : FLAVOUR_STRING;
    } else if (habit->role == ROLE_PRIMITIVES && role_above(measurer, measured->rank) != ROLE_STRING) {
        content->store = store_of_array(measurer, &measured->object); // else it counts with its string
    } else {
        return false;
    }
    const Store *store = &content->store;
    if (!store->bytes)
        return false;
    uint64_t hash = libdeflate_crc32(4 * store->klass->index + flavour, store->bytes, store_bytes(store));
    content->tag = (hash << 2 | flavour) << POSITION_BITS;
    content->slot = (unsigned __int128)(hash * 0x9e3779b97f4a7c15) * (measurer->seen.size / sizeof(uint64_t)) >> 64;
    __builtin_prefetch((const uint64_t *)measurer->seen.data + content->slot);
    return true;
}

static bool is_duplicate(Measurer *measurer, const Content *content) {
    const Store *store = &content->store;
    uint64_t *slots = measurer->seen.data;
    size_t count = measurer->seen.size / sizeof *slots;
    for (size_t slot = content->slot;; slot = slot + 1 < count ? slot + 1 : 0) {
        uint64_t found = __atomic_load_n(&slots[slot], __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&slots[slot], &found, content->tag | store->position, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return false;
        if ((found ^ content->tag) >> POSITION_BITS)
            continue;
        FrozenObject array = frozen_object_at(measurer->graph->heap, found ^ content->tag);
        Store other = store_of_array(measurer, &array);
        if (other.klass == store->klass && other.length == store->length &&
            memcmp(other.bytes, store->bytes, store_bytes(store)) == 0)
            return true;
    }
}

// Growth leaves a list at least half full, and a hash table as full as its load factor, so that much is no waste.
static uint64_t collection_measure(const Measurer *measurer, const Measured *measured, WasteKind *kind) {
    const FrozenObject *object = &measured->object;
    const Habit *habit = &measurer->habits[object->shape->index];
    Store store = store_read(measurer, measured, habit->reference);
    if (store.bytes && store.klass->element_type != TYPE_REFERENCE)
        return 0;
    // Not every collection keeps its size in one field.
    uint64_t occupied = 0;
    for (uint32_t i = 0; i < store.length; i++) {
        uint64_t stored = reference_stored(object->shape->map, store.bytes + (uint64_t)i * store.klass->element_bytes);
        occupied += stored && reference_decode(measurer->graph->heap, stored);
    }
    uint64_t size = MAX(occupied, habit->number ? load_u32(object->bytes + habit->number) : 0);
    *kind = size == 0 ? WASTE_EMPTY_COLLECTIONS : WASTE_OVERSIZED_COLLECTIONS;
    if (size == 0)
        return object->size + store.own_size;
    uint64_t needed = habit->hashed ? 1ULL << g_bit_storage((4 * size + 2) / 3 - 1) : size;
    if (!store.own_size || (habit->hashed ? needed >= store.length : 2 * needed >= store.length))
        return 0;
    return store.own_size - oop_size(&measurer->graph->vm->format, store.klass, needed);
}

// A slice or a duplicate has no cleaner, and shares the memory of the buffer that has.
static uint64_t buffer_measure(const Measurer *measurer, const FrozenObject *object, WasteKind *kind) {
    const Habit *habit = &measurer->habits[object->shape->index];
    uint64_t cleaner = reference_stored(object->shape->map, object->bytes + habit->reference);
    *kind = WASTE_DIRECT_BUFFERS;
    return cleaner && reference_decode(measurer->graph->heap, cleaner) ? load_u32(object->bytes + habit->number) : 0;
}

// The array of a string or a collection is judged with it.
static uint64_t padding_measure(const Measurer *measurer, const Measured *measured, const Habit *habit) {
    Store elements = store_of_array(measurer, &measured->object);
    if (!elements.bytes || role_above(measurer, measured->rank) != ROLE_PLAIN)
        return habit->lost;
    return measured->object.size - elements.klass->fixed_bytes - store_bytes(&elements);
}

void measurer_measure(Measurer *measurer, Measured *objects, size_t count) {
    Content contents[MEASURED_AT_ONCE];
    Measured *compared[MEASURED_AT_ONCE];
    size_t compared_count = 0;
    for (Measured *measured = objects; measured < objects + count; measured++) {
        const Habit *habit = &measurer->habits[measured->object.shape->index];
        measured->bytes = habit->role == ROLE_COLLECTION ? collection_measure(measurer, measured, &measured->kind)
                          : habit->role == ROLE_DIRECT_BUFFER
                              ? buffer_measure(measurer, &measured->object, &measured->kind)
                              : 0;
        if (measured->bytes)
            continue;
        measured->kind = habit->role == ROLE_BOX ? WASTE_BOXES : WASTE_PADDING;
        measured->bytes = padding_measure(measurer, measured, habit);
        if (content_find(measurer, measured, habit, &contents[compared_count]))
            compared[compared_count++] = measured;
    }
    for (size_t i = 0; i < compared_count; i++) {
        if (!is_duplicate(measurer, &contents[i]))
            continue;
        bool is_string = !compared[i]->object.shape->element_bytes;
        compared[i]->kind = is_string ? WASTE_DUPLICATE_STRINGS : WASTE_DUPLICATE_ARRAYS;
        compared[i]->bytes = contents[i].store.own_size + (is_string ? compared[i]->object.size : 0);
    }
}
