// What oop_resolve does, for loops over every reference of a heap that stands still. Any thread may use it.
#pragma once

#include "heap/trace/heap_view.h"
#include "model/relocator.h"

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

    PointerColours colours;
    _Atomic(const ForwardingTable *) *tables[GENERATION_COUNT]; // by granule; NULL until it is first needed
    GPtrArray *allocations;

    Span reserved;
    unsigned shift;
    bool *moving; // by region
} Moves;

// Fills zeroed moves. They read through the VM's reader while they hold the lock.
bool moves_init(Moves *moves, Vm *vm, const HeapLayout *layout, pthread_mutex_t *reader_lock, GError **error);
void moves_clear(Moves *moves);

// Private.
const ForwardingTable *moves_table_read(const Moves *moves, unsigned generation, uint64_t offset);

static inline const ForwardingTable *moves_table(const Moves *moves, unsigned generation, uint64_t offset) {
    const ForwardingTable *table =
        atomic_load_explicit(&moves->tables[generation][offset >> TABLE_GRANULE_SHIFT], memory_order_acquire);
    return G_LIKELY(table) ? table : moves_table_read(moves, generation, offset);
}

// Where a single generation of ZGC has written it, an address has the colour of that time.
static inline Address moves_plain(const Moves *moves, Address address) {
    return moves->kind == MOVES_COLOURED ? moves->colours.base + (address & moves->colours.offset_mask) : address;
}

// For an address on a page that ZGC is emptying: where its object has gone, if it has. Any other stays as it is.
Address moves_destination(const Moves *moves, const Region *region, Address address);

// For MOVES_HELD, which is rare enough to go through the VM's reader.
Address moves_locate(const Moves *moves, Address reference);

// Each gives 0 for null, and for a reference that a dead object has left behind.
static inline __attribute__((always_inline)) Address moves_uncolour(const Moves *moves, uint64_t pointer) {
    if (coloured_is_null(&moves->colours, pointer))
        return 0;
    uint64_t offset = coloured_offset(&moves->colours, pointer);
    for (unsigned stale = colour_stale_generations(&moves->colours, pointer); stale; stale &= stale - 1) {
        unsigned generation = !(stale & 1);
        const ForwardingTable *table = moves_table(moves, generation, offset);
        if (!table->count)
            continue;
        uint64_t moved = forwarding_find(table, offset, NULL);
        return moved != NOT_FORWARDED ? moves->colours.base + moved : table->holders ? moves->colours.base + offset : 0;
    }
    return moves->colours.base + offset;
}

static inline __attribute__((always_inline)) Address moves_forward(const Moves *moves, const HeapView *view,
                                                                   Address object) {
    if (!span_contains(moves->reserved, object) || !moves->moving[(object - moves->reserved.start) >> moves->shift])
        return object;
    Position position = view_position(view, object);
    if (position == NO_POSITION || view_room(view, position) < WORD_BYTES)
        return object;
    return mark_forwardee(load_u64(view_bytes(view, position))) ?: object;
}
