#include "heap/trace/conservative.h"

#include "heap/trace/ghosts.h"

static int compare_positions(const void *a, const void *b) {
    return compare_u64(*(const Position *)a, *(const Position *)b);
}

// The collector's own code holds the address that an object is leaving with a good colour, which hides that it has.
static GArray *candidates_list(FrozenHeap *heap, const Marks *marks) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Position));
    for (guint i = 0; i < heap->roots->len; i++) {
        const HeapRoot *root = &g_array_index(heap->roots, HeapRoot, i);
        const Region *region =
            root->conservative && !root->keeper ? heap_layout_find(heap->layout, root->object) : NULL;
        FrozenObject object;
        if (region && frozen_object_find(heap, moves_destination(&heap->moves, region, root->object), &object) &&
            !bit_test(marks->starts.data, object.position))
            g_array_append_val(found, object.position);
    }
    g_array_sort(found, compare_positions);
    return found;
}

static void ghosts_remove(Judge *judge, GArray *positions) {
    guint kept = 0;
    for (guint i = 0; i < positions->len; i++)
        if (judge_position(judge, g_array_index(positions, Position, i)) != RULING_GHOST)
            g_array_index(positions, Position, kept++) = g_array_index(positions, Position, i);
    g_array_set_size(positions, kept);
}

static void conservative_count(Marks *marks, const FrozenObject *object) {
    if (!marks->conservative)
        marks->conservative = g_array_new(FALSE, TRUE, sizeof(Tally));
    g_array_set_size(marks->conservative, MAX(marks->conservative->len, object->shape->index + 1));
    Tally *tally = &g_array_index(marks->conservative, Tally, object->shape->index);
    *tally = (Tally){tally->instances + 1, tally->bytes + object->size};
}

static void unproven_unmark(FrozenHeap *heap, Judge *judge, const uint64_t *proven, Marks *marks) {
    uint64_t *words = marks->starts.data;
    for (size_t i = 0; i < marks->starts.size / sizeof *words; i++) {
        for (uint64_t added = words[i] & ~proven[i]; added; added &= added - 1) {
            Position position = i * 64 + __builtin_ctzll(added);
            FrozenObject object = frozen_object_at(heap, position);
            if (judge_position(judge, position) == RULING_OBJECT) {
                conservative_count(marks, &object);
                continue;
            }
            Tally *tally = &g_array_index(marks->tallies, Tally, object.shape->index);
            *tally = (Tally){tally->instances - 1, tally->bytes - object.size};
            words[i] &= ~(added & -added);
        }
    }
}

// Most such words point to what the other roots have reached.
bool conservative_roots_trace(FrozenHeap *heap, Marks *marks, TraceFrom *trace_from, void *data, GError **error) {
    g_autoptr(GArray) candidates = candidates_list(heap, marks);
    g_auto(Bulk) proven = {0};
    if (candidates->len == 0)
        return true;
    if (!position_bitmap_make(heap, &proven, error))
        return false;
    memcpy(proven.data, marks->starts.data, proven.size);
    g_autoptr(Judge) judge = judge_new(heap, proven.data, error);
    if (!judge)
        return false;
    ghosts_remove(judge, candidates);
    if (!trace_from(data, candidates, error))
        return false;
    unproven_unmark(heap, judge, proven.data, marks);
    return judge_check(judge, error);
}
