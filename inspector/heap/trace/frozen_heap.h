// A heap that stands still, with its roots: what it takes to go from any object to those that it keeps alive. Any
// thread may use it, as long as no other uses the VM's reader meanwhile.
#pragma once

#include "heap/trace/moves.h"
#include "model/references.h"
#include "model/roots.h"

#include <pthread.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// See Root in model/roots.h.
typedef struct {
    Address object, keeper;
    bool weak, conservative;
    bool is_class; // the object is a mirror
} HeapRoot;

// All that a step needs to know of a class.
typedef struct {
    _Atomic uint64_t klass_bits; // 0 while the slot is empty; it is written last
    const ReferenceMap *map;
    const Klass *klass;
    Address mirror; // 0 for a class that is never unloaded, whose mirror is a root anyway
    uint64_t slots; // unless it needs a cursor: a bit for each place in an instance that holds a reference
    uint32_t index, fixed_bytes, element_bytes;
    uint32_t length_offset; // an instance's "length" is its first word, so that there is no branch
    bool sized_by_field;    // a mirror or a stack chunk
    bool keeps_roots;       // some instance is a keeper
    bool needs_cursor;
    bool has_extras; // it refers to more than a ReferenceCursor yields
} Shape;

typedef struct {
    Address keeper;
    uint32_t root; // its index
} KeptRoot;

typedef struct {
    Vm *vm;
    HeapLayout *layout;
    HeapView view;
    GArray *roots; // of HeapRoot
    char *scratch; // as for bulk_resize; may be NULL

    HeaderFormat header; // the rest is private
    uint64_t header_bytes;
    unsigned klass_offset, klass_shift; // of the word whose upper bits are the klass
    uint64_t least_reference;           // any less in a slot is null
    PointerEncoding oops;
    Moves moves;
    uint64_t alignment;
    Shape *shapes; // a hash table that never moves, filled as classes are met
    unsigned shape_shift;
    uint32_t shape_mask;
    GArray *kept;               // of KeptRoot, by keeper
    GHashTable *keeper_klasses; // a set of Klasses
    GHashTable *lasting_mirrors;
    ReferenceMaps *maps;
    pthread_mutex_t lock; // guards the VM's reader, and additions to the shapes
} FrozenHeap;

// The target must not be running. If `roots` is not NULL, the Root behind each HeapRoot is appended to it.
FrozenHeap *frozen_heap_open(Vm *vm, const char *scratch, GArray *roots, GError **error);
void frozen_heap_free(FrozenHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrozenHeap, frozen_heap_free)

// False where only a trace can find the objects.
static inline bool frozen_heap_is_walkable(const FrozenHeap *heap) {
    return !heap->layout->collector->needs_tracing;
}

// Makes an empty Bulk a bitmap with a bit for each Position.
bool position_bitmap_make(const FrozenHeap *heap, Bulk *bitmap, GError **error);

static inline bool bit_test(const uint64_t *words, uint64_t bit) {
    return words[bit / 64] >> bit % 64 & 1;
}

// No Klass.index of an object's class reaches this.
static inline uint32_t frozen_heap_class_limit(const FrozenHeap *heap) {
    return heap->shape_mask / 2;
}

// By Klass.index, up to that limit: false for the classes met so far whose instances refer to nothing. The caller frees
// it.
bool *frozen_heap_referring_classes(const FrozenHeap *heap);

// The one place where the bits of a slot in the heap, which are not all zero, become an address; 0 for null.
ALWAYS_INLINE Address reference_decode(const FrozenHeap *heap, uint64_t stored) {
    Address plain = heap->oops.base + (stored << heap->oops.shift);
    if (heap->moves.kind == MOVES_NONE)
        return plain;
    if (G_UNLIKELY(heap->moves.kind == MOVES_HELD))
        return moves_locate(&heap->moves, plain);
    return heap->moves.kind == MOVES_COLOURED ? moves_uncolour(&heap->moves, stored)
                                              : moves_forward(&heap->moves, &heap->view, plain);
}

typedef struct {
    Position position;
    const uint8_t *bytes;
    const Shape *shape;
    uint64_t size;
} FrozenObject;

// Private: adds the class to the table. NULL if the bits name none.
const Shape *shape_add(FrozenHeap *heap, uint64_t klass_bits);

ALWAYS_INLINE uint64_t shape_slot(const FrozenHeap *heap, uint64_t klass_bits) {
    return klass_bits * 0x9e3779b97f4a7c15 >> heap->shape_shift;
}

ALWAYS_INLINE const Shape *shape_of(FrozenHeap *heap, const uint8_t *header) {
    uint64_t klass_bits = load_u64(header + heap->klass_offset) >> heap->klass_shift;
    for (uint64_t slot = shape_slot(heap, klass_bits);; slot = (slot + 1) & heap->shape_mask) {
        uint64_t found = atomic_load_explicit(&heap->shapes[slot].klass_bits, memory_order_acquire);
        if (G_UNLIKELY(!found))
            return shape_add(heap, klass_bits);
        if (G_LIKELY(found == klass_bits))
            return &heap->shapes[slot];
    }
}

// The object's fixed part must be at hand. 0 if no object can have that size.
ALWAYS_INLINE uint64_t shape_size(const FrozenHeap *heap, const Shape *shape, const uint8_t *bytes) {
    if (G_UNLIKELY(shape->sized_by_field))
        return oop_size(&heap->vm->format, shape->klass, load_u32(bytes + shape->klass->size_offset));
    uint64_t length = load_u32(bytes + shape->length_offset);
    return align_up(shape->fixed_bytes + length * shape->element_bytes, heap->alignment);
}

// Reads the header at any position below the view's limit. False unless a whole object could lie there.
ALWAYS_INLINE bool frozen_object_probe(FrozenHeap *heap, Position position, FrozenObject *object) {
    uint64_t room = view_room(&heap->view, position);
    if (G_UNLIKELY(room < heap->header_bytes))
        return false;
    const uint8_t *bytes = view_bytes(&heap->view, position);
    const Shape *shape = shape_of(heap, bytes);
    if (G_UNLIKELY(!shape || room < shape->fixed_bytes))
        return false;
    *object = (FrozenObject){position, bytes, shape, shape_size(heap, shape, bytes)};
    return object->size - 1 < room;
}

// The same for any address.
static inline bool frozen_object_find(FrozenHeap *heap, Address address, FrozenObject *object) {
    Position position = view_position(&heap->view, address);
    return position != NO_POSITION && frozen_object_probe(heap, position, object);
}

// The same where a trace or a walk has found an object (see trace.h).
ALWAYS_INLINE FrozenObject frozen_object_at(FrozenHeap *heap, Position position) {
    const uint8_t *bytes = view_bytes(&heap->view, position);
    const Shape *shape = shape_of(heap, bytes);
    return (FrozenObject){position, bytes, shape, shape_size(heap, shape, bytes)};
}

// Where a reference lies: an offset in its holder, or one of these.
typedef uint64_t HeapSlot;
static const HeapSlot SLOT_CLASS = 0;         // from an instance to the mirror of a class that can be unloaded
static const HeapSlot SLOT_KEPT = 1ULL << 62; // plus the index of a root whose keeper the holder is

// `object` is never 0, and nothing proves that an object lies there.
typedef void HeapVisitor(void *data, Address object, HeapSlot slot, Strength strength);

// Private: the referent, the frames of a stack chunk, and the roots that the object keeps.
void frozen_extras_visit(FrozenHeap *heap, const FrozenObject *object, HeapVisitor *visit, void *data);

enum { SLICE_ELEMENTS = 64 };

// How many calls of frozen_object_visit it takes; 0 counts as 1.
ALWAYS_INLINE uint32_t frozen_object_slices(const FrozenHeap *heap, const FrozenObject *object) {
    if (G_LIKELY(!object->shape->needs_cursor) || object->shape->map->tail != TAIL_ELEMENTS)
        return 1;
    return (header_array_length(heap->header, object->bytes) + (uint64_t)SLICE_ELEMENTS - 1) / SLICE_ELEMENTS;
}

ALWAYS_INLINE void frozen_slot_visit(const FrozenHeap *heap, const FrozenObject *object, uint64_t offset,
                                     HeapVisitor *visit, void *data) {
    uint64_t stored = heap->oops.compressed ? load_u32(object->bytes + offset) : load_u64(object->bytes + offset);
    Address target = stored >= heap->least_reference ? reference_decode(heap, stored) : 0;
    if (target)
        visit(data, target, offset, STRENGTH_STRONG);
}

// Which elements of a hash table are null is a matter of chance, so they are told apart without a branch. Returns the
// next slice, or 0.
ALWAYS_INLINE uint32_t frozen_slice_visit(const FrozenHeap *heap, const FrozenObject *array, uint32_t slice,
                                          HeapVisitor *visit, void *data) {
    const ReferenceMap *map = array->shape->map;
    ReferenceCursor all = references_begin(map, array->bytes, array->size);
    uint64_t slice_bytes = (uint64_t)SLICE_ELEMENTS * map->reference_bytes;
    uint64_t start = all.next + slice * slice_bytes;
    uint64_t occupied = 0;
    for (uint64_t end = MIN(all.end, start + slice_bytes); end > start; end -= map->reference_bytes)
        occupied = 2 * occupied + (reference_stored(map, array->bytes + end - map->reference_bytes) != 0);
    for (; occupied; occupied &= occupied - 1)
        frozen_slot_visit(heap, array, start + (uint64_t)__builtin_ctzll(occupied) * map->reference_bytes, visit, data);
    return start + slice_bytes < all.end ? slice + 1 : 0;
}

enum { SHAPE_SLOT_BYTES = 4 };

// Visits what the object keeps alive, a long array in slices. `resume` is 0 at first, and then what the last call
// returned, until that is 0. Give it a function that can be inlined.
ALWAYS_INLINE uint32_t frozen_object_visit(FrozenHeap *heap, const FrozenObject *object, uint32_t resume,
                                           HeapVisitor *visit, void *data) {
    const Shape *shape = object->shape;
    if (G_LIKELY(!shape->needs_cursor)) {
        for (uint64_t slots = shape->slots; slots; slots &= slots - 1)
            frozen_slot_visit(heap, object, (uint64_t)__builtin_ctzll(slots) * SHAPE_SLOT_BYTES, visit, data);
        if (shape->mirror)
            visit(data, shape->mirror, SLOT_CLASS, STRENGTH_STRONG);
        return 0;
    }
    uint32_t rest = 0;
    if (shape->map->tail == TAIL_ELEMENTS) {
        rest = frozen_slice_visit(heap, object, resume, visit, data);
    } else {
        ReferenceCursor cursor = references_begin(shape->map, object->bytes, object->size);
        for (uint64_t offset; (offset = references_next(&cursor));)
            frozen_slot_visit(heap, object, offset, visit, data);
    }
    if (shape->mirror && !rest)
        visit(data, shape->mirror, SLOT_CLASS, STRENGTH_STRONG);
    if (G_UNLIKELY(shape->has_extras)) {
        FrozenObject copy = *object; // so that the caller's stays in registers
        frozen_extras_visit(heap, &copy, visit, data);
    }
    return rest;
}
