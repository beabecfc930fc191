#include "heap/trace/moves.h"
#include "backends/hotspot/hotspot.h"

// The arrays are large, and stay untouched but for the granules in use.
static bool colours_init(Moves *moves, GError **error) {
    moves->kind = MOVES_COLOURED;
    moves->colours = zgc_colours(moves->vm, moves->zgc);
    moves->base = moves->zgc->base;
    moves->allocations = g_ptr_array_new_with_free_func(g_free);
    for (unsigned generation = 0; generation <= moves->zgc->generational; generation++) {
        moves->tables[generation] = g_try_malloc0_n((moves->zgc->offset_mask >> ZGC_GRANULE_SHIFT) + 1, sizeof(void *));
        if (!moves->tables[generation])
            return fail(error, ERROR_FAILED, "there is not enough memory for a table of ZGC's pages");
    }
    return true;
}

static void forwarding_init(Moves *moves, const HeapLayout *layout) {
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (!region->is_moving)
            continue;
        if (!moves->moving) {
            const Shenandoah *shenandoah = vm_part(moves->vm, &shenandoah_part, NULL);
            moves->kind = MOVES_FORWARDING;
            moves->reserved = shenandoah->reserved;
            moves->shift = shenandoah->shift;
            moves->moving = g_new0(bool, shenandoah->region_count + 1);
        }
        moves->moving[region->index] = true;
    }
}

bool moves_init(Moves *moves, Vm *vm, const HeapLayout *layout, pthread_mutex_t *reader_lock, GError **error) {
    moves->vm = vm;
    moves->reader_lock = reader_lock;
    moves->zgc = zgc_of(vm);
    if (moves->zgc)
        return colours_init(moves, error);
    forwarding_init(moves, layout);
    if (vm->instant.stamp.held_in_collection)
        moves->kind = MOVES_HELD;
    return true;
}

void moves_clear(Moves *moves) {
    for (unsigned generation = 0; generation < ZGC_GENERATIONS; generation++)
        g_free(moves->tables[generation]);
    g_clear_pointer(&moves->allocations, g_ptr_array_unref);
    g_free(moves->moving);
}

// A table whose entries are lost counts as none, so that its references show as broken.
static const ZgcForwarding *table_keep(const Moves *moves, ZgcForwarding table) {
    static const ZgcForwarding none = {0};
    Target *target = moves->vm->target;
    size_t size = (size_t)table.count * WORD_BYTES;
    if (!size)
        return &none;
    table.bytes = target_view(target, table.entries, size);
    g_autofree ZgcForwarding *kept = g_try_malloc(sizeof *kept + (table.bytes ? 0 : size));
    if (!kept || (!table.bytes && !target_read(target, table.entries, kept + 1, size)))
        return &none;
    *kept = table;
    kept->bytes = table.bytes ?: (const uint8_t *)(kept + 1);
    g_ptr_array_add(moves->allocations, kept);
    return g_steal_pointer(&kept);
}

const ZgcForwarding *moves_table_read(const Moves *moves, unsigned generation, uint64_t offset) {
    _Atomic(const ZgcForwarding *) *slot = &moves->tables[generation][offset >> ZGC_GRANULE_SHIFT];
    pthread_mutex_lock(moves->reader_lock);
    if (!*slot)
        *slot = table_keep(moves, zgc_forwarding_read(moves->vm, moves->zgc, generation, offset));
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
    for (unsigned generation = 0; moves->zgc && region->is_moving && generation <= moves->zgc->generational;
         generation++) {
        const ZgcForwarding *table = moves_table(moves, generation, address - moves->base);
        bool applies =
            table->holders || (table->count && generation == (region->space == SPACE_OLD ? ZGC_OLD : ZGC_YOUNG));
        uint64_t moved = applies ? zgc_forwarding_find(table, address - moves->base, NULL) : ZGC_NOT_MOVED;
        if (moved != ZGC_NOT_MOVED)
            return moves->base + moved;
    }
    return address;
}
