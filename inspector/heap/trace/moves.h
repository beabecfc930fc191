// What oop_resolve does, for loops over every reference of a heap that stands still. Any thread may use it.
#pragma once

#include "backends/hotspot/gc/shenandoah_heap.h"
#include "backends/hotspot/gc/zgc_heap.h"
#include "heap/trace/heap_view.h"

#include <pthread.h>

typedef enum {
    MOVES_NONE,       // every reference is its object's address
    MOVES_COLOURED,   // ZGC
    MOVES_FORWARDING, // Shenandoah with a collection set
    MOVES_HELD,       // oopvm, while a debugger holds a collection half done
} MovesKind;

typedef struct {
    MovesKind kind;
    Vm *vm;
    pthread_mutex_t *reader_lock;

    const Zgc *zgc;
    ZgcColours colours;
    Address base;
    _Atomic(const ZgcForwarding *) *tables[ZGC_GENERATIONS]; // by granule; NULL until it is first needed
    GPtrArray *allocations;

    Span reserved;
    unsigned shift;
    bool *moving; // by region
} Moves;

// Fills zeroed moves. They read through the VM's reader while they hold the lock.
bool moves_init(Moves *moves, Vm *vm, const HeapLayout *layout, pthread_mutex_t *reader_lock, GError **error);
void moves_clear(Moves *moves);

// Private.
const ZgcForwarding *moves_table_read(const Moves *moves, unsigned generation, uint64_t offset);

static inline const ZgcForwarding *moves_table(const Moves *moves, unsigned generation, uint64_t offset) {
    const ZgcForwarding *table =
        atomic_load_explicit(&moves->tables[generation][offset >> ZGC_GRANULE_SHIFT], memory_order_acquire);
    return G_LIKELY(table) ? table : moves_table_read(moves, generation, offset);
}

// Where a single generation of ZGC has written it, an address has the colour of that time.
static inline Address moves_plain(const Moves *moves, Address address) {
    return moves->zgc ? moves->base + (address & moves->colours.offset_mask) : address;
}

// For an address on a page that ZGC is emptying: where its object has gone, if it has. Any other stays as it is.
Address moves_destination(const Moves *moves, const Region *region, Address address);

// For MOVES_HELD, which is rare enough to go through the VM's reader.
Address moves_locate(const Moves *moves, Address reference);

// Each gives 0 for null, and for a reference that a dead object has left behind.
static inline __attribute__((always_inline)) Address moves_uncolour(const Moves *moves, uint64_t pointer) {
    if (zgc_is_null(&moves->colours, pointer))
        return 0;
    uint64_t offset = zgc_offset(&moves->colours, pointer);
    for (unsigned stale = zgc_stale_generations(&moves->colours, pointer); stale; stale &= stale - 1) {
        unsigned generation = !(stale & 1);
        const ZgcForwarding *table = moves_table(moves, generation, offset);
        if (!table->count)
            continue;
        uint64_t moved = zgc_forwarding_find(table, offset, NULL);
        return moved != ZGC_NOT_MOVED ? moves->base + moved : table->holders ? moves->base + offset : 0;
    }
    return moves->base + offset;
}

static inline __attribute__((always_inline)) Address moves_forward(const Moves *moves, const HeapView *view,
                                                                   Address object) {
    if (!span_contains(moves->reserved, object) || !moves->moving[(object - moves->reserved.start) >> moves->shift])
        return object;
    Position position = view_position(view, object);
    if (position == NO_POSITION || view_room(view, position) < WORD_BYTES)
        return object;
    return shenandoah_forwardee(load_u64(view_bytes(view, position))) ?: object;
}
