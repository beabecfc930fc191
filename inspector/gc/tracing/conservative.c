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
    if (!spaces)
        return g_steal_pointer(&found);
    g_auto(Marks) walked = {0};
    bool walks = frozen_heap_is_walkable(heap);
    g_autoptr(GArray) tlabs = walks ? NULL : tlabs_list(heap->vm, error);
    if (walks ? !heap_mark_walked(heap, spaces, &walked, error) : !tlabs)
        return NULL;
    for (guint i = found->len; i-- > 0;) {
        Position position = g_array_index(found, Position, i);
        if (walks ? !bit_test(walked.starts.data, position)
                  : !is_whole(heap, tlabs, view_address(&heap->view, position)))
            g_array_remove_index_fast(found, i);
    }
    return g_steal_pointer(&found);
}
