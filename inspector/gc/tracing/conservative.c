#include "gc/tracing/conservative.h"

#include "gc/tlabs.h"

// It has a sound header, is no old copy and no array that is still being cleared, and lies within no marked object.
static bool looks_like_an_object(FrozenHeap *heap, const uint64_t *starts, Position position) {
    FrozenObject object;
    if (!frozen_object_probe(heap, position, &object) || (object.bytes[0] & MARK_LOCK_BITS) == MARK_FORWARDED_BITS)
        return false;
    uint64_t index = position / 64;
    uint64_t before = starts[index] & ((1ULL << position % 64) - 1);
    while (!before && index > 0)
        before = starts[--index];
    return !before || !frozen_object_probe(heap, index * 64 + 63 - __builtin_clzll(before), &object) ||
           object.position + object.size / WORD_BYTES <= position;
}

// Where a single generation of ZGC has written it, an address has the colour of that time.
static Address address_uncolour(const FrozenHeap *heap, Address address) {
    return heap->moves.zgc ? heap->moves.base + (address & heap->moves.colours.offset_mask) : address;
}

static bool is_in_a_register(const FrozenHeap *heap, Address word) {
    const GArray *threads = heap->vm->target->threads;
    for (guint i = 0; i < threads->len; i++)
        if (memmem(&g_array_index(threads, NativeThread, i).registers, offsetof(struct user_regs_struct, orig_rax),
                   &word, sizeof word))
            return true;
    return false;
}

// A TLAB is reused memory, so old objects seem to lie above its top, and where the newest has yet to get its header.
// While that is so the thread still holds the new top, or the objects from there on do not end at it.
static bool is_whole_in_tlab(FrozenHeap *heap, const Tlab *tlab, Address address) {
    Address top = address_uncolour(heap, tlab->top);
    unsigned objects = 0;
    FrozenObject object;
    for (Position position; address < top && (position = view_position(&heap->view, address)) != NO_POSITION &&
                            frozen_object_probe(heap, position, &object);
         objects++)
        address += object.size;
    enum { SURELY_OLDER = 64 }; // so many objects after it are too many for the remains within one newborn
    return objects >= SURELY_OLDER || (objects > 0 && address == top && !is_in_a_register(heap, tlab->top));
}

static bool is_whole(FrozenHeap *heap, const GArray *tlabs, Address address) {
    for (guint i = 0; i < tlabs->len; i++) {
        const Tlab *tlab = &g_array_index(tlabs, Tlab, i);
        if (span_contains((Span){address_uncolour(heap, tlab->start), address_uncolour(heap, tlab->end)}, address))
            return is_whole_in_tlab(heap, tlab, address);
    }
    return true;
}

// True for two places that begin with the same object, but for its mark word.
static bool are_twins(FrozenHeap *heap, Address one, Address other) {
    enum { COMPARED_BYTES = 64 };
    Position positions[] = {view_position(&heap->view, one), view_position(&heap->view, other)};
    FrozenObject a;
    FrozenObject b;
    return one != other && positions[0] != NO_POSITION && positions[1] != NO_POSITION &&
           frozen_object_probe(heap, positions[0], &a) && frozen_object_probe(heap, positions[1], &b) &&
           a.shape == b.shape && a.size == b.size &&
           memcmp(a.bytes + WORD_BYTES, b.bytes + WORD_BYTES, MIN(a.size, COMPARED_BYTES) - WORD_BYTES) == 0;
}

static bool is_moving(const FrozenHeap *heap, Address address) {
    const Region *region = heap_layout_find(heap->layout, address);
    return region && region->is_moving;
}

// ZGC's own code holds the address that an object is leaving with a good colour, which hides that it has left.
static bool has_been_left(FrozenHeap *heap, Address address) {
    const Zgc *zgc = heap->moves.zgc;
    if (!zgc || zgc->generational)
        return false;
    ZgcForwarding table = zgc_forwarding_read(heap->vm, zgc, ZGC_YOUNG, address - zgc->base);
    uint64_t moved = zgc_forwarding_find(&table, address - zgc->base, heap->vm->reader);
    return moved != ZGC_NOT_MOVED &&
           (zgc->tables_in_pages ? are_twins(heap, address, zgc->base + moved) : table.holders > 0);
}

// A thread that needs an object which is due to move copies it. Until it has published the copy, or found that another
// thread was faster, it holds two objects where there is one.
static bool is_unpublished_copy(FrozenHeap *heap, const Marks *marks, const GArray *held, Address address) {
    for (guint i = 0; i < held->len; i++) {
        Address other = g_array_index(held, Address, i);
        if (are_twins(heap, address, other) &&
            (bit_test(marks->starts.data, view_position(&heap->view, other)) || is_moving(heap, other)))
            return !is_moving(heap, address);
    }
    return false;
}

static bool relocation_may_be_running(const FrozenHeap *heap) {
    for (guint i = 0; i < heap->layout->regions->len; i++)
        if (g_array_index(heap->layout->regions, Region, i).is_moving)
            return true;
    return heap->moves.zgc && heap->moves.zgc->tables_in_pages;
}

static bool sift_by_state(FrozenHeap *heap, const Marks *marks, GArray *found, GError **error) {
    g_autoptr(GArray) tlabs = tlabs_list(heap->vm, error);
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(Address));
    for (guint i = relocation_may_be_running(heap) ? heap->roots->len : 0; i-- > 0;)
        if (g_array_index(heap->roots, HeapRoot, i).conservative)
            g_array_append_val(held, g_array_index(heap->roots, HeapRoot, i).object);
    for (guint i = found->len; tlabs && i-- > 0;) {
        Address address = view_address(&heap->view, g_array_index(found, Position, i));
        if (!is_whole(heap, tlabs, address) || has_been_left(heap, address) ||
            is_unpublished_copy(heap, marks, held, address))
            g_array_remove_index_fast(found, i);
    }
    return tlabs != NULL;
}

static bool sift_by_walk(FrozenHeap *heap, SpaceSet spaces, GArray *found, GError **error) {
    g_auto(Marks) walked = {0};
    if (!heap_mark_walked(heap, spaces, &walked, error))
        return false;
    for (guint i = found->len; i-- > 0;)
        if (!bit_test(walked.starts.data, g_array_index(found, Position, i)))
            g_array_remove_index_fast(found, i);
    return true;
}

// Most such words point to what the exact roots have reached, so the heap seldom needs a walk.
GArray *conservative_roots_sift(FrozenHeap *heap, const Marks *marks, GError **error) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Position));
    SpaceSet spaces = 0;
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        const Region *region = root->conservative ? heap_layout_find(heap->layout, root->object) : NULL;
        Position position = view_position(&heap->view, root->object);
        if (region && region->space != SPACE_NONE && !root->keeper && position != NO_POSITION &&
            !bit_test(marks->starts.data, position) && looks_like_an_object(heap, marks->starts.data, position)) {
            g_array_append_val(found, position);
            spaces |= 1U << region->space;
        }
    }
    bool sifted = !spaces || (frozen_heap_is_walkable(heap) ? sift_by_walk(heap, spaces, found, error)
                                                            : sift_by_state(heap, marks, found, error));
    return sifted ? g_steal_pointer(&found) : NULL;
}
