// Turns the bits of a reference slot into the present address of its object, as oop_decode does. This form is inlined
// into loops over a frozen heap, and any thread may use it.
#pragma once

#include "heap/heap_view.h"
#include "model/relocator.h"

#include <pthread.h>

typedef enum {
    REFERENCES_PLAIN,          // every reference is its object's address
    REFERENCES_COLOURED,       // see forwarding.h for this and the next
    REFERENCES_FORWARDED,      // some regions are being evacuated, and their objects may have forwarding pointers
    REFERENCES_MID_COLLECTION, // a debugger holds a collection half done
} ReferenceKind;

typedef struct {
    ReferenceKind kind;
    PointerEncoding oops;
    uint64_t least_reference; // any smaller value in a slot is null
    Vm *vm;
    pthread_mutex_t *reader_lock;

    PointerColours colours;
    _Atomic(const ForwardingTable *) *tables[GENERATION_COUNT]; // by granule; NULL until it is first needed
    GPtrArray *allocations;

    const HeapView *view;
    Span reserved;
    unsigned shift;
    bool *moving; // by region
} ReferenceDecoder;

// For a heap in which no object is moving.
static inline ReferenceDecoder decoder_plain(const ObjectFormat *format) {
    return (ReferenceDecoder){REFERENCES_PLAIN, format->oops, .least_reference = 1};
}

// The decoder holds the lock whenever it uses the VM's reader.
bool decoder_init(ReferenceDecoder *decoder, Vm *vm, const HeapLayout *layout, const HeapView *view,
                  pthread_mutex_t *reader_lock, GError **error);
void decoder_clear(ReferenceDecoder *decoder);

// The slow path of decoder_table.
const ForwardingTable *decoder_table_read(const ReferenceDecoder *decoder, unsigned generation, uint64_t offset);

static inline const ForwardingTable *decoder_table(const ReferenceDecoder *decoder, unsigned generation,
                                                   uint64_t offset) {
    const ForwardingTable *table =
        atomic_load_explicit(&decoder->tables[generation][offset >> TABLE_GRANULE_SHIFT], memory_order_acquire);
    return G_LIKELY(table) ? table : decoder_table_read(decoder, generation, offset);
}

// Strips the colour from an address in the VM's own structures, which may be that of the time when it was written.
static inline Address decoder_address(const ReferenceDecoder *decoder, Address address) {
    return decoder->kind == REFERENCES_COLOURED ? decoder->colours.base + (address & decoder->colours.offset_mask)
                                                : address;
}

// Where a forwarding table says that the object at this address in a moving region has gone; else the same address.
Address decoder_destination(const ReferenceDecoder *decoder, const Region *region, Address address);

// For REFERENCES_MID_COLLECTION, which is rare enough to go through the VM's reader.
Address decoder_locate(const ReferenceDecoder *decoder, Address reference);

// 0 for null, and for a reference to a dead object whose page has been freed.
ALWAYS_INLINE Address decoder_uncolour(const ReferenceDecoder *decoder, uint64_t pointer) {
    if (coloured_is_null(&decoder->colours, pointer))
        return 0;
    uint64_t offset = coloured_offset(&decoder->colours, pointer);
    for (unsigned stale = colour_stale_generations(&decoder->colours, pointer); stale; stale &= stale - 1) {
        unsigned generation = !(stale & 1);
        const ForwardingTable *table = decoder_table(decoder, generation, offset);
        if (!table->count)
            continue;
        uint64_t moved = forwarding_find(table, offset, NULL);
        return moved != NOT_FORWARDED ? decoder->colours.base + moved
               : table->ref_count     ? decoder->colours.base + offset
                                      : 0;
    }
    return decoder->colours.base + offset;
}

ALWAYS_INLINE Address decoder_forward(const ReferenceDecoder *decoder, Address object) {
    const HeapView *view = decoder->view;
    if (!span_contains(decoder->reserved, object) ||
        !decoder->moving[(object - decoder->reserved.start) >> decoder->shift])
        return object;
    Position position = view_position(view, object);
    if (position == NO_POSITION || view_bytes_left(view, position) < WORD_BYTES)
        return object;
    return mark_forwardee(load_u64(view_bytes(view, position))) ?: object;
}

// Decodes slot bits that are not all zero. Returns 0 for null.
ALWAYS_INLINE Address decoder_decode(const ReferenceDecoder *decoder, uint64_t stored) {
    Address plain = decoder->oops.base + (stored << decoder->oops.shift);
    if (decoder->kind == REFERENCES_PLAIN)
        return plain;
    if (G_UNLIKELY(decoder->kind == REFERENCES_MID_COLLECTION))
        return decoder_locate(decoder, plain);
    return decoder->kind == REFERENCES_COLOURED ? decoder_uncolour(decoder, stored) : decoder_forward(decoder, plain);
}

// Decodes a slot that lies in our memory. Returns 0 for null.
ALWAYS_INLINE Address decoder_load(const ReferenceDecoder *decoder, const uint8_t *slot) {
    uint64_t stored = decoder->oops.compressed ? load_u32(slot) : load_u64(slot);
    return stored >= decoder->least_reference ? decoder_decode(decoder, stored) : 0;
}
