#include "heap/trace/conservative.h"

#include "heap/trace/stale_headers.h"

// The collector's own code holds an object's old address with a good colour, so the forwarding table is always
// consulted.
static GArray *candidates_list(FrozenHeap *heap, const Marks *marks) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Position));
    ARRAY_FOREACH (const HeapRoot, root, heap->roots) {
        const Region *region =
            root->conservative && !root->keeper ? heap_layout_find(heap->layout, root->object) : NULL;
        FrozenObject object;
        if (region && frozen_object_find(heap, decoder_destination(&heap->decoder, region, root->object), &object) &&
            !bit_test(marks->starts.data, object.position))
            g_array_append_val(found, object.position);
    }
    g_array_sort(found, compare_leading_u64);
    return found;
}

static void stale_headers_remove(HeaderClassifier *classifier, GArray *positions) {
    guint kept = 0;
    for (guint i = 0; i < positions->len; i++)
        if (header_classify(classifier, g_array_index(positions, Position, i)) != HEADER_STALE)
            g_array_index(positions, Position, kept++) = g_array_index(positions, Position, i);
    g_array_set_size(positions, kept);
}

static void unproven_unmark(FrozenHeap *heap, HeaderClassifier *classifier, const uint64_t *proven, Marks *marks) {
    uint64_t *words = marks->starts.data;
    for (size_t i = 0; i < marks->starts.size / sizeof *words; i++) {
        for (uint64_t added = words[i] & ~proven[i]; added; added &= added - 1) {
            FrozenObject object = frozen_object_at(heap, i * 64 + __builtin_ctzll(added));
            if (header_classify(classifier, object.position) == HEADER_OF_OBJECT) {
                marks->conservative = marks->conservative ?: g_array_new(FALSE, TRUE, sizeof(Tally));
                tally_add(tally_at(marks->conservative, object.shape->index), (Tally){1, object.size});
            } else {
                tally_add(tally_at(marks->tallies, object.shape->index), (Tally){-1, -object.size});
                bit_clear(words, object.position);
            }
        }
    }
}

// Most such words point to objects that the other roots have reached.
bool conservative_roots_trace(FrozenHeap *heap, Marks *marks, TraceFrom *trace_from, void *data, GError **error) {
    g_autoptr(GArray) candidates = candidates_list(heap, marks);
    g_auto(Bulk) proven = {0};
    if (candidates->len == 0)
        return true;
    if (!position_bitmap_make(heap, &proven, error))
        return false;
    memcpy(proven.data, marks->starts.data, proven.size);
    g_autoptr(HeaderClassifier) classifier = classifier_new(heap, proven.data, error);
    if (!classifier)
        return false;
    stale_headers_remove(classifier, candidates);
    if (!trace_from(data, candidates, error))
        return false;
    unproven_unmark(heap, classifier, proven.data, marks);
    return classifier_check(classifier, error);
}
