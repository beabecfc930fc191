#include "analysis/sql/selection.h"

#include "analysis/graph/runs.h"

typedef struct {
    const Database *database;
    const bool *wanted;
    uint64_t *bits;
} Scan;

// It goes by words, so that no two workers meet in one.
static void scan_run(void *data, unsigned worker G_GNUC_UNUSED, Node first, Node end) {
    const Scan *scan = data;
    const Graph *graph = scan->database->graph;
    const HeapView view = graph->heap->view;
    size_t end_word =
        end < graph->numbering.count ? numbering_position(&graph->numbering, end) / 64 : graph->numbering.word_count;
    for (size_t i = numbering_position(&graph->numbering, first) / 64; i < end_word; i++) {
        uint64_t selected = 0;
        for (uint64_t rest = scan->database->shown.bits[i]; rest; rest &= rest - 1) {
            const uint8_t *bytes = view_bytes(&view, i * 64 + __builtin_ctzll(rest));
            __builtin_prefetch(bytes + PAGE_BYTES);
            selected |= scan->wanted[shape_of(graph->heap, bytes)->index] ? rest & -rest : 0;
        }
        scan->bits[i] = selected;
    }
}

void selection_make(Database *database, const bool *wanted, Bulk *selection) {
    const Graph *graph = database->graph;
    bulk_clear(selection);
    if (!database->error &&
        bulk_resize(selection, graph->numbering.word_count * sizeof(uint64_t), graph->heap->scratch, &database->error))
        runs_share(graph->numbering.count, graph->vm->progress, scan_run, &(Scan){database, wanted, selection->data},
                   &database->error);
}

// Takes the next of the objects to come, and puts another in its place.
static Position ahead_shift(Cursor *cursor) {
    BitCursor *bits = &cursor->bits;
    Position *slot = &cursor->ahead[cursor->next_ahead++ % CURSOR_LOOKAHEAD];
    Position next = *slot;
    while (!bits->rest && bits->index < bits->end)
        bits->rest = bits->words[bits->index++];
    *slot = bits->rest ? (bits->index - 1) * 64 + __builtin_ctzll(bits->rest) : NO_POSITION;
    if (bits->rest)
        object_prefetch(cursor->table->database, *slot);
    bits->rest &= bits->rest - 1;
    return next;
}

void cursor_start_bitmap(Cursor *cursor, const uint64_t *bitmap) {
    cursor->bits = (BitCursor){bitmap, .end = bitmap ? cursor->table->database->graph->numbering.word_count : 0};
    for (int i = 0; i < CURSOR_LOOKAHEAD; i++)
        ahead_shift(cursor);
    cursor_next_object(cursor);
}

void cursor_start_object(Cursor *cursor, Position object) {
    cursor->bits.words = NULL;
    cursor_move(cursor, object);
}

void cursor_next_object(Cursor *cursor) {
    cursor_move(cursor, cursor->bits.words ? ahead_shift(cursor) : NO_POSITION);
}
