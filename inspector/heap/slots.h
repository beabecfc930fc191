// The one loop over the reference slots of an object whose bytes are in our memory. It is inlined together with its
// visitor.
#pragma once

#include "heap/decoder.h"
#include "heap/shapes.h"

// Where a reference lies: an offset in its holder, or one of these.
typedef uint64_t HeapSlot;
static const HeapSlot SLOT_CLASS = 0;         // from an instance to the mirror of a class that can be unloaded
static const HeapSlot SLOT_KEPT = 1ULL << 62; // plus the index of a GC root whose keeper the holder is

// `object` is never 0, and nothing proves that an object lies there.
typedef void HeapVisitor(void *data, Address object, HeapSlot slot, Strength strength);

enum { SLICE_ELEMENTS = 64 };

ALWAYS_INLINE void slot_visit(const ReferenceDecoder *decoder, const uint8_t *slot, HeapSlot offset, Strength strength,
                              HeapVisitor *visit, void *data) {
    Address object = decoder_load(decoder, slot);
    if (object)
        visit(data, object, offset, strength);
}

// Visits up to SLICE_ELEMENTS elements, which start at `offset` in their array. Which elements of a hash table are null
// is a matter of chance, so nulls are filtered out without a branch.
ALWAYS_INLINE void slice_visit(const ReferenceDecoder *decoder, const ReferenceMap *map, const uint8_t *elements,
                               uint64_t bytes, HeapSlot offset, HeapVisitor *visit, void *data) {
    uint64_t occupied = 0;
    for (; bytes > 0; bytes -= map->reference_bytes)
        occupied = 2 * occupied + (reference_stored(map, elements + bytes - map->reference_bytes) != 0);
    for (; occupied; occupied &= occupied - 1) {
        uint64_t at = (uint64_t)__builtin_ctzll(occupied) * map->reference_bytes;
        slot_visit(decoder, elements + at, offset + at, STRENGTH_STRONG, visit, data);
    }
}

// Visits what a ReferenceCursor yields, and the referent of a java.lang.ref.Reference. An array takes one call for each
// slice: `resume` is 0 at first, and then what the last call returned, until that is 0.
ALWAYS_INLINE uint32_t slots_visit(const ReferenceDecoder *decoder, const Shape *shape, const uint8_t *bytes,
                                   uint64_t size, uint32_t resume, HeapVisitor *visit, void *data) {
    if (G_LIKELY(!shape->needs_cursor)) {
        for (uint64_t slots = shape->slots; slots; slots &= slots - 1) {
            uint64_t offset = (uint64_t)__builtin_ctzll(slots) * SHAPE_SLOT_BYTES;
            slot_visit(decoder, bytes + offset, offset, STRENGTH_STRONG, visit, data);
        }
        return 0;
    }
    const ReferenceMap *map = shape->map;
    ReferenceCursor cursor = references_begin(map, bytes, size);
    if (map->tail == TAIL_ELEMENTS) {
        uint64_t slice_bytes = (uint64_t)SLICE_ELEMENTS * map->reference_bytes;
        uint64_t start = MIN(cursor.next + resume * slice_bytes, cursor.end);
        slice_visit(decoder, map, bytes + start, MIN(cursor.end - start, slice_bytes), start, visit, data);
        return start + slice_bytes < cursor.end ? resume + 1 : 0;
    }
    for (uint64_t offset; (offset = references_next(&cursor));)
        slot_visit(decoder, bytes + offset, offset, STRENGTH_STRONG, visit, data);
    if (map->referent_offset)
        slot_visit(decoder, bytes + map->referent_offset, map->referent_offset, map->referent, visit, data);
    return 0;
}
