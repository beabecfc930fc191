#include "heap/trace/relocated.h"

typedef struct {
    FrozenHeap *heap;
    RelocatedObjects *relocated;
    const Region *region; // of the last copy
} Search;

static bool bitmap_make(Search *search, GError **error) {
    return search->relocated->starts.size || position_bitmap_make(search->heap, &search->relocated->starts, error);
}

// `is_latest` is true unless other relocations may have begun and ended since this one began.
static void copy_add(Search *search, Address copy, bool is_latest) {
    const HeapLayout *layout = search->heap->layout;
    if (!search->region || !span_contains((Span){search->region->bottom, search->region->top}, copy))
        search->region = heap_layout_find(layout, copy);
    Position position = view_position(&search->heap->view, copy);
    if (!search->region || position == NO_POSITION)
        return;
    bit_set(search->relocated->starts.data, position);
    Address *from = &search->relocated->only_from[search->region - (const Region *)layout->regions->data];
    if (is_latest && search->region->takes_only_copies)
        *from = MIN(*from ?: copy, copy);
}

// A table outlives its page, so the layout does not list them all.
static bool tables_search(Search *search, Span span, unsigned generation, GError **error) {
    const ReferenceDecoder *decoder = &search->heap->decoder;
    for (uint64_t offset = span.start - decoder->colours.base; offset < span.end - decoder->colours.base;
         offset += 1 << TABLE_GRANULE_SHIFT) {
        const ForwardingTable *table = decoder_table(decoder, generation, offset);
        if (!table->count || table->start != offset)
            continue;
        if (!bitmap_make(search, error))
            return false;
        for (uint32_t i = 0; i < table->count; i++) {
            uint64_t entry = load_u64(table->bytes + (size_t)i * WORD_BYTES);
            if (!forwarding_entry_is_empty(table, entry))
                copy_add(search, decoder->colours.base + forwarding_entry_destination(table, entry),
                         generation == GENERATION_YOUNG);
        }
    }
    return true;
}

static bool all_tables_search(Search *search, GError **error) {
    Vm *vm = search->heap->vm;
    g_autoptr(GArray) spans = vm->relocator->mapped_spans(vm);
    for (guint i = 0; i < spans->len; i++)
        for (unsigned generation = 0; generation <= search->heap->decoder.colours.generational; generation++)
            if (!tables_search(search, g_array_index(spans, Span, i), generation, error))
                return false;
    return true;
}

// A dead object may have lost its class, and is then crossed word by word.
static void forwarding_marks_search(Search *search, const Region *region) {
    FrozenHeap *heap = search->heap;
    for (Address at = region->bottom; at < region->top;) {
        Address now = decoder_forward(&heap->decoder, at);
        FrozenObject object;
        bool found = frozen_object_find(heap, now, &object);
        if (found && now != at)
            copy_add(search, now, true);
        at += found ? object.size : WORD_BYTES;
    }
}

bool relocated_find(FrozenHeap *heap, RelocatedObjects *relocated, GError **error) {
    const GArray *regions = heap->layout->regions;
    Search search = {heap, .relocated = relocated};
    relocated->only_from = g_new0(Address, regions->len + 1);
    if (heap->decoder.kind == REFERENCES_COLOURED)
        return all_tables_search(&search, error);
    for (guint i = 0; i < regions->len; i++) {
        if (!g_array_index(regions, Region, i).is_moving)
            continue;
        if (!bitmap_make(&search, error))
            return false;
        forwarding_marks_search(&search, &g_array_index(regions, Region, i));
    }
    return true;
}

void relocated_clear(RelocatedObjects *relocated) {
    bulk_clear(&relocated->starts);
    g_clear_pointer(&relocated->only_from, g_free);
}
