#include "analysis/waste/measure.h"

#include "analysis/collections/collection.h"
#include "analysis/object_layout.h"
#include "vm/value.h"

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
    Bulk seen;     // an open hash table of contents: a hash in the high half of each word, and a Rank in the low
};

static uint32_t offset_of(Vm *vm, const Klass *klass, const char *name) {
    const Field *field = field_find(vm, klass, name);
    return field && !field_is_static(field) && field->offset + field->bytes <= klass->fixed_bytes ? field->offset : 0;
}

static uint32_t padding_of(Vm *vm, const Klass *klass) {
    g_autoptr(GArray) parts = object_parts(vm, &(Oop){.klass = klass, .size = oop_size(&vm->dialect, klass, 0)});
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
        return (Habit){ROLE_BOX, .lost = oop_size(&vm->dialect, klass, 0) + vm->dialect.reference_bytes - boxed->bytes};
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
    const uint8_t *bytes;
    const Klass *klass;
    uint32_t length;
    uint64_t own_size;
} Store;

static Store store_of_array(const Measurer *measurer, const FrozenObject *array) {
    const Klass *klass = array->shape->klass;
    if (klass->kind != KLASS_ARRAY)
        return (Store){0};
    return (Store){array->bytes + klass->fixed_bytes, klass,
                   header_array_length(measurer->graph->vm->dialect.header, array->bytes), array->size};
}

static Store store_read(const Measurer *measurer, Rank rank, const FrozenObject *object, uint32_t offset) {
    const Graph *graph = measurer->graph;
    uint64_t stored = reference_stored(object->shape->map, object->bytes + offset);
    Address address = stored ? reference_decode(graph->heap, stored) : 0;
    Node node = graph_node(graph, address);
    if (node == NO_NODE || tree_reach(graph->tree, node) != REACH_STRONG)
        return (Store){0};
    FrozenObject array = frozen_object_at(graph->heap, view_position(&graph->heap->view, address));
    Store store = store_of_array(measurer, &array);
    store.own_size *= measurer->parents[tree_rank(graph->tree, node)] == rank;
    return store;
}

// Two strings or arrays are equal if all of this is.
typedef struct {
    Store store;
    uint32_t type, coder;
} Content;

static Content content_of(const Measurer *measurer, Rank rank, const FrozenObject *object) {
    const Habit *habit = &measurer->habits[object->shape->index];
    if (habit->role == ROLE_PRIMITIVES)
        return (Content){store_of_array(measurer, object), object->shape->index, 0};
    return (Content){store_read(measurer, rank, object, habit->reference), object->shape->index,
                     habit->number ? object->bytes[habit->number] : 0};
}

static bool is_duplicate(Measurer *measurer, Rank rank, const Content *content) {
    const Graph *graph = measurer->graph;
    size_t size = (size_t)content->store.length * content->store.klass->element_bytes;
    uint64_t hash = libdeflate_crc32(2 * content->type + content->coder, content->store.bytes, size);
    uint64_t *slots = measurer->seen.data;
    size_t count = measurer->seen.size / sizeof *slots;
    for (size_t slot = (unsigned __int128)(hash * 0x9e3779b97f4a7c15) * count >> 64;; slot = (slot + 1) % count) {
        uint64_t found = __atomic_load_n(&slots[slot], __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&slots[slot], &found, hash << 32 | rank, false, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED))
            return false;
        if (found >> 32 != hash)
            continue;
        FrozenObject object = graph_object(graph, graph->tree->nodes[(Rank)found]);
        Content other = content_of(measurer, (Rank)found, &object);
        if (other.type == content->type && other.coder == content->coder && other.store.klass == content->store.klass &&
            other.store.length == content->store.length && memcmp(other.store.bytes, content->store.bytes, size) == 0)
            return true;
    }
}

static uint64_t duplicate_measure(Measurer *measurer, Rank rank, const FrozenObject *object, WasteKind *kind) {
    bool is_string = measurer->habits[object->shape->index].role == ROLE_STRING;
    Rank parent = measurer->parents[rank];
    if (!is_string && parent != ROOT_RANK && measurer->habits[measurer->graph->tree->types[parent]].role == ROLE_STRING)
        return 0; // it counts with its string
    Content content = content_of(measurer, rank, object);
    if (!content.store.bytes || !is_duplicate(measurer, rank, &content))
        return 0;
    *kind = is_string ? WASTE_DUPLICATE_STRINGS : WASTE_DUPLICATE_ARRAYS;
    return content.store.own_size + (is_string ? object->size : 0);
}

// Growth leaves a list at least half full, and a hash table as full as its load factor, so that much is no waste.
static uint64_t collection_measure(const Measurer *measurer, Rank rank, const FrozenObject *object, WasteKind *kind) {
    const Habit *habit = &measurer->habits[object->shape->index];
    Store store = store_read(measurer, rank, object, habit->reference);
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
    return store.own_size - oop_size(&measurer->graph->vm->dialect, store.klass, needed);
}

// A slice or a duplicate has no cleaner, and shares the memory of the buffer that has.
static uint64_t buffer_measure(const Measurer *measurer, const FrozenObject *object, WasteKind *kind) {
    const Habit *habit = &measurer->habits[object->shape->index];
    uint64_t cleaner = reference_stored(object->shape->map, object->bytes + habit->reference);
    *kind = WASTE_DIRECT_BUFFERS;
    return cleaner && reference_decode(measurer->graph->heap, cleaner) ? load_u32(object->bytes + habit->number) : 0;
}

uint64_t measurer_measure(Measurer *measurer, Rank rank, WasteKind *kind) {
    const Graph *graph = measurer->graph;
    const Habit *habit = &measurer->habits[graph->tree->types[rank]];
    *kind = habit->role == ROLE_BOX ? WASTE_BOXES : WASTE_PADDING;
    if (habit->role == ROLE_BOX ||
        (habit->role == ROLE_PLAIN && klass_by_index(graph->vm, graph->tree->types[rank])->kind != KLASS_ARRAY))
        return habit->lost;
    FrozenObject object = graph_object(graph, graph->tree->nodes[rank]);
    uint64_t bytes = habit->role == ROLE_PLAIN           ? 0
                     : habit->role == ROLE_COLLECTION    ? collection_measure(measurer, rank, &object, kind)
                     : habit->role == ROLE_DIRECT_BUFFER ? buffer_measure(measurer, &object, kind)
                                                         : duplicate_measure(measurer, rank, &object, kind);
    if (bytes)
        return bytes;
    *kind = WASTE_PADDING;
    Store elements = store_of_array(measurer, &object);
    Rank parent = measurer->parents[rank];
    if (!elements.bytes || (parent != ROOT_RANK && measurer->habits[graph->tree->types[parent]].role != ROLE_PLAIN))
        return habit->lost; // the array of a string or a collection is judged with it
    return object.size - elements.klass->fixed_bytes - (uint64_t)elements.length * elements.klass->element_bytes;
}
