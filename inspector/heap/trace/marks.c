#include "heap/trace/trace.h"

bool marks_init(Marks *marks, const FrozenHeap *heap, GError **error) {
    marks->tallies = g_array_new(FALSE, TRUE, sizeof(Tally));
    return position_bitmap_make(heap, &marks->starts, error);
}

void marks_clear(Marks *marks) {
    bulk_clear(&marks->starts);
    g_clear_pointer(&marks->tallies, g_array_unref);
    g_clear_pointer(&marks->conservative, g_array_unref);
    g_clear_pointer(&marks->damage, g_free);
    marks->broken = 0;
}

typedef struct {
    FrozenHeap *heap;
    _Atomic uint64_t *starts;
    unsigned shares, merged;
} Marking;

enum { OPEN_WORDS = 64 };

// Two workers may meet in a word of the bitmap, so each gathers a word's bits before it pays for an atomic write.
typedef struct {
    struct {
        uint64_t index, bits;
    } open[OPEN_WORDS];
} Share;

static void *share_new(void *data) {
    ((Marking *)data)->shares++;
    return g_new0(Share, 1);
}

static bool share_visit(void *share, const HeapObject *objects, size_t count, void *data) {
    const Marking *marking = data;
    const HeapView view = marking->heap->view;
    for (size_t i = 0; i < count; i++) {
        Position position = view_position(&view, objects[i].address);
        if (G_UNLIKELY(position == NO_POSITION))
            continue;
        __auto_type open = &((Share *)share)->open[position / 64 % OPEN_WORDS];
        if (open->index != position / 64) {
            atomic_fetch_or_explicit(&marking->starts[open->index], open->bits, memory_order_relaxed);
            open->index = position / 64;
            open->bits = 0;
        }
        open->bits |= 1ULL << position % 64;
    }
    return true;
}

static bool share_merge(void *share, void *data) {
    Marking *marking = data;
    for (unsigned i = 0; i < OPEN_WORDS; i++)
        marking->starts[((Share *)share)->open[i].index] |= ((Share *)share)->open[i].bits;
    marking->merged++;
    return true;
}

// A walk counts the object that breaks it, and knows classes that have no Shape.
static void unsound_objects_drop(FrozenHeap *heap, Marks *marks) {
    uint64_t *words = marks->starts.data;
    FrozenObject object;
    for (size_t i = 0; i < marks->starts.size / sizeof *words; i++)
        for (uint64_t rest = words[i]; rest; rest &= rest - 1)
            if (!frozen_object_probe(heap, i * 64 + __builtin_ctzll(rest), &object))
                words[i] &= ~(rest & -rest);
}

static bool marks_walk(FrozenHeap *heap, Marks *marks, GError **error) {
    static const Visitor visitor = {NULL, share_new, share_visit, share_merge, g_free, NULL};
    for (bool never_guesses = false;; never_guesses = true) {
        g_auto(Census) census = {0};
        if (!marks_init(marks, heap, error))
            return false;
        Marking marking = {.heap = heap, .starts = marks->starts.data};
        WalkOptions options = {ALL_SPACES, .visitor = &visitor, .data = &marking, .never_guesses = never_guesses};
        if (!heap_walk(heap->vm, &options, &census, error))
            return false;
        if (marking.merged < marking.shares && !never_guesses) { // a wrong guess has left its bits behind
            marks_clear(marks);
            continue;
        }
        g_array_append_vals(marks->tallies, census.tallies->data, census.tallies->len);
        marks->damage = g_steal_pointer(&census.damage);
        if (marks->damage || marks->tallies->len > frozen_heap_class_limit(heap))
            unsound_objects_drop(heap, marks);
        return true;
    }
}

static uint64_t marks_count(const Marks *marks) {
    uint64_t count = 0;
    for (guint i = 0; i < marks->tallies->len; i++)
        count += g_array_index(marks->tallies, Tally, i).instances;
    return count;
}

// A walk is several times as quick as a trace, and proves where objects start. Past damage only a trace gets on.
bool heap_mark_all(FrozenHeap *heap, Marks *marks, GError **error) {
    if (!frozen_heap_is_walkable(heap))
        return heap_trace(heap, FOLLOW_ALL, marks, error);
    if (!marks_walk(heap, marks, error))
        return false;
    if (!marks->damage)
        return true;
    g_autofree char *damage = g_steal_pointer(&marks->damage);
    uint64_t walked = marks_count(marks);
    marks_clear(marks);
    if (!heap_trace(heap, FOLLOW_ALL, marks, error))
        return false;
    // In the middle of a compaction most references lead nowhere, and the walk may get further.
    if (heap->vm->instant.stamp.in_pause && marks_count(marks) < walked) {
        marks_clear(marks);
        return marks_walk(heap, marks, error);
    }
    marks->damage = marks->damage ?: g_steal_pointer(&damage);
    return true;
}
