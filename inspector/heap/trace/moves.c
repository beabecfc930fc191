#include "heap/trace/moves.h"

// The arrays are large, and stay untouched but for the granules in use.
static bool colours_init(Moves *moves, GError **error) {
    moves->kind = MOVES_COLOURED;
    moves->colours = moves->vm->relocator->colours(moves->vm);
    moves->allocations = g_ptr_array_new_with_free_func(g_free);
    for (unsigned generation = 0; generation <= moves->colours.generational; generation++) {
        moves->tables[generation] =
            g_try_malloc0_n((moves->colours.offset_mask >> TABLE_GRANULE_SHIFT) + 1, sizeof(void *));
        if (!moves->tables[generation])
            return fail(error, ERROR_FAILED, "there is not enough memory for a table of the heap's pages");
    }
    return true;
}

static void forwarding_init(Moves *moves, const HeapLayout *layout) {
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (!region->is_moving)
            continue;
        if (!moves->moving) {
            moves->kind = MOVES_FORWARDING;
            moves->reserved = layout->reserved;
            moves->shift = layout->region_shift;
            moves->moving = g_new0(bool, layout->regions->len + 1);
        }
        moves->moving[region->index] = true;
    }
}

bool moves_init(Moves *moves, Vm *vm, const HeapLayout *layout, pthread_mutex_t *reader_lock, GError **error) {
    moves->vm = vm;
    moves->reader_lock = reader_lock;
    if (vm->relocator && vm->relocator->colours)
        return colours_init(moves, error);
    forwarding_init(moves, layout);
    if (vm->instant.stamp.held_in_collection)
        moves->kind = MOVES_HELD;
    return true;
}

void moves_clear(Moves *moves) {
    for (unsigned generation = 0; generation < GENERATION_COUNT; generation++)
        g_free(moves->tables[generation]);
    g_clear_pointer(&moves->allocations, g_ptr_array_unref);
    g_free(moves->moving);
}

// A table whose entries are lost counts as none, so that its references show as broken.
static const ForwardingTable *table_keep(const Moves *moves, ForwardingTable table) {
    static const ForwardingTable none = {0};
    Target *target = moves->vm->target;
    size_t size = (size_t)table.count * WORD_BYTES;
    if (!size)
        return &none;
    table.bytes = target_view(target, table.entries, size);
    g_autofree ForwardingTable *kept = g_try_malloc(sizeof *kept + (table.bytes ? 0 : size));
    if (!kept || (!table.bytes && !target_read(target, table.entries, kept + 1, size)))
        return &none;
    *kept = table;
    kept->bytes = table.bytes ?: (const uint8_t *)(kept + 1);
    g_ptr_array_add(moves->allocations, kept);
    return g_steal_pointer(&kept);
}

const ForwardingTable *moves_table_read(const Moves *moves, unsigned generation, uint64_t offset) {
    _Atomic(const ForwardingTable *) *slot = &moves->tables[generation][offset >> TABLE_GRANULE_SHIFT];
    pthread_mutex_lock(moves->reader_lock);
    if (!*slot)
        *slot = table_keep(moves, moves->vm->relocator->table_read(moves->vm, generation, offset));
    pthread_mutex_unlock(moves->reader_lock);
    return *slot;
}

Address moves_locate(const Moves *moves, Address reference) {
    pthread_mutex_lock(moves->reader_lock);
    Address object = oop_resolve(moves->vm, reference, (OopHolder){0});
    pthread_mutex_unlock(moves->reader_lock);
    return object;
}

// A page that has been emptied is still there for a moment after the last holder has let go of its table.
Address moves_destination(const Moves *moves, const Region *region, Address address) {
    for (unsigned generation = 0;
         moves->kind == MOVES_COLOURED && region->is_moving && generation <= moves->colours.generational;
         generation++) {
        const ForwardingTable *table = moves_table(moves, generation, address - moves->colours.base);
        bool applies = table->holders ||
                       (table->count && generation == (region->space == SPACE_OLD ? GENERATION_OLD : GENERATION_YOUNG));
        uint64_t moved = applies ? forwarding_find(table, address - moves->colours.base, NULL) : NOT_FORWARDED;
        if (moved != NOT_FORWARDED)
            return moves->colours.base + moved;
    }
    return address;
}
