#include "heap/trace/arrivals.h"

typedef struct {
    FrozenHeap *heap;
    Arrivals *arrivals;
    const Region *region; // of the last copy
} Search;

static bool bitmap_make(Search *search, GError **error) {
    return search->arrivals->starts.size || position_bitmap_make(search->heap, &search->arrivals->starts, error);
}

// `is_latest` unless other relocations may have begun and ended since this one began.
static void arrival_add(Search *search, Address copy, bool is_latest) {
    const HeapLayout *layout = search->heap->layout;
    if (!search->region || !span_contains((Span){search->region->bottom, search->region->top}, copy))
        search->region = heap_layout_find(layout, copy);
    Position position = view_position(&search->heap->view, copy);
    if (!search->region || position == NO_POSITION)
        return;
    ((uint64_t *)search->arrivals->starts.data)[position / 64] |= 1ULL << position % 64;
    Address *from = &search->arrivals->only_from[search->region - (const Region *)layout->regions->data];
    if (is_latest && search->region->takes_only_copies)
        *from = MIN(*from ?: copy, copy);
}

// A table outlives its page, so the layout does not list them all.
static bool tables_search(Search *search, Span span, unsigned generation, GError **error) {
    const Moves *moves = &search->heap->moves;
    for (uint64_t offset = span.start - moves->colours.base; offset < span.end - moves->colours.base;
         offset += 1 << TABLE_GRANULE_SHIFT) {
        const ForwardingTable *table = moves_table(moves, generation, offset);
        if (!table->count || table->start != offset)
            continue;
        if (!bitmap_make(search, error))
            return false;
        for (uint32_t i = 0; i < table->count; i++) {
            uint64_t entry = load_u64(table->bytes + (size_t)i * WORD_BYTES);
            if (!forwarding_entry_is_empty(table, entry))
                arrival_add(search, moves->colours.base + forwarding_entry_destination(table, entry),
                            generation == GENERATION_YOUNG);
        }
    }
    return true;
}

static bool all_tables_search(Search *search, GError **error) {
    Vm *vm = search->heap->vm;
    g_autoptr(GArray) spans = vm->relocator->mapped_spans(vm);
    for (guint i = 0; i < spans->len; i++)
        for (unsigned generation = 0; generation <= search->heap->moves.colours.generational; generation++)
            if (!tables_search(search, g_array_index(spans, Span, i), generation, error))
                return false;
    return true;
}

// A dead object may have lost its class, and is then crossed word by word.
static void forwarding_marks_search(Search *search, const Region *region) {
    FrozenHeap *heap = search->heap;
    for (Address at = region->bottom; at < region->top;) {
        Address now = moves_forward(&heap->moves, &heap->view, at);
        FrozenObject object;
        bool found = frozen_object_find(heap, now, &object);
        if (found && now != at)
            arrival_add(search, now, true);
        at += found ? object.size : WORD_BYTES;
    }
}

bool arrivals_find(FrozenHeap *heap, Arrivals *arrivals, GError **error) {
    const GArray *regions = heap->layout->regions;
    Search search = {heap, .arrivals = arrivals};
    arrivals->only_from = g_new0(Address, regions->len + 1);
    if (heap->moves.kind == MOVES_COLOURED)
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

void arrivals_clear(Arrivals *arrivals) {
    bulk_clear(&arrivals->starts);
    g_clear_pointer(&arrivals->only_from, g_free);
}
