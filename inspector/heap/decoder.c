#include "heap/decoder.h"

#include "base/budget.h"

// A table has a word for each granule of ZGC's address space, of which a heap uses little.
enum { TOUCHED_TABLE_BYTES = 256 * 1024 };

static size_t table_bytes(const ReferenceDecoder *decoder) {
    return ((decoder->colours.offset_mask >> TABLE_GRANULE_SHIFT) + 1) * sizeof(void *);
}

// The arrays are large, and stay untouched except for the granules in use.
static bool colours_init(ReferenceDecoder *decoder, GError **error) {
    decoder->kind = REFERENCES_COLOURED;
    decoder->colours = decoder->vm->relocator->colours(decoder->vm);
    decoder->least_reference = decoder->colours.generational ? 1 << COLOUR_BITS : 1;
    decoder->allocations = g_ptr_array_new_with_free_func(g_free);
    for (unsigned generation = 0; generation <= decoder->colours.generational; generation++) {
        decoder->tables[generation] = budget_map_sparse(table_bytes(decoder), TOUCHED_TABLE_BYTES);
        if (!decoder->tables[generation])
            return fail(error, ERROR_FAILED, "there is not enough memory for a table of the heap's pages");
    }
    return true;
}

static void forwarding_init(ReferenceDecoder *decoder, const HeapLayout *layout) {
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (!region->is_moving)
            continue;
        if (!decoder->moving) {
            decoder->kind = REFERENCES_FORWARDED;
            decoder->reserved = layout->reserved;
            decoder->shift = layout->region_shift;
            decoder->moving = g_new0(bool, layout->regions->len + 1);
        }
        decoder->moving[region->index] = true;
    }
}

bool decoder_init(ReferenceDecoder *decoder, Vm *vm, const HeapLayout *layout, const HeapView *view,
                  pthread_mutex_t *reader_lock, GError **error) {
    *decoder = decoder_plain(&vm->format);
    decoder->view = view;
    decoder->vm = vm;
    decoder->reader_lock = reader_lock;
    if (vm->relocator && vm->relocator->colours)
        return colours_init(decoder, error);
    forwarding_init(decoder, layout);
    if (vm->instant.stamp.held_in_collection)
        decoder->kind = REFERENCES_MID_COLLECTION;
    return true;
}

void decoder_clear(ReferenceDecoder *decoder) {
    for (unsigned generation = 0; generation < GENERATION_COUNT; generation++)
        if (decoder->tables[generation])
            budget_unmap_sparse(decoder->tables[generation], table_bytes(decoder), TOUCHED_TABLE_BYTES);
    g_clear_pointer(&decoder->allocations, g_ptr_array_unref);
    g_free(decoder->moving);
}

// A table whose entries are lost counts as none, so that its references show as broken.
static const ForwardingTable *table_keep(const ReferenceDecoder *decoder, ForwardingTable table) {
    static const ForwardingTable none = {0};
    Target *target = decoder->vm->target;
    size_t size = (size_t)table.count * WORD_BYTES;
    if (!size)
        return &none;
    table.bytes = target_view(target, table.entries, size);
    g_autofree ForwardingTable *kept = g_try_malloc(sizeof *kept + (table.bytes ? 0 : size));
    if (!kept || (!table.bytes && !target_read(target, table.entries, kept + 1, size)))
        return &none;
    *kept = table;
    kept->bytes = table.bytes ?: (const uint8_t *)(kept + 1);
    g_ptr_array_add(decoder->allocations, kept);
    return g_steal_pointer(&kept);
}

const ForwardingTable *decoder_table_read(const ReferenceDecoder *decoder, unsigned generation, uint64_t offset) {
    _Atomic(const ForwardingTable *) *slot = &decoder->tables[generation][offset >> TABLE_GRANULE_SHIFT];
    pthread_mutex_lock(decoder->reader_lock);
    if (!*slot)
        *slot = table_keep(decoder, decoder->vm->relocator->table_read(decoder->vm, generation, offset));
    pthread_mutex_unlock(decoder->reader_lock);
    return *slot;
}

Address decoder_locate(const ReferenceDecoder *decoder, Address reference) {
    pthread_mutex_lock(decoder->reader_lock);
    Address object = oop_resolve(decoder->vm, reference, (OopHolder){0});
    pthread_mutex_unlock(decoder->reader_lock);
    return object;
}

// A relocated page stays in the page table for a moment after its forwarding table's reference count has reached 0.
Address decoder_destination(const ReferenceDecoder *decoder, const Region *region, Address address) {
    for (unsigned generation = 0;
         decoder->kind == REFERENCES_COLOURED && region->is_moving && generation <= decoder->colours.generational;
         generation++) {
        const ForwardingTable *table = decoder_table(decoder, generation, address - decoder->colours.base);
        bool applies = table->ref_count ||
                       (table->count && generation == (region->space == SPACE_OLD ? GENERATION_OLD : GENERATION_YOUNG));
        uint64_t moved = applies ? forwarding_find(table, address - decoder->colours.base, NULL) : NOT_FORWARDED;
        if (moved != NOT_FORWARDED)
            return decoder->colours.base + moved;
    }
    return address;
}
