#include "analysis/graph/notes.h"

enum { BATCH_NOTES = 32 * 1024, BATCHES = 8, LOOKAHEAD = 32 };

struct Notes {
    const Numbering *numbering;
    Spanning *spanning;
    Note *batches, *present;
    GAsyncQueue *empty, *full; // of batches; the Notes themselves end the second
    GThread *filer;            // NULL until a batch is full, and where no thread can be started
    GError *error;
    atomic_bool has_failed;
};

// Each note goes through three stages, LOOKAHEAD apart, of which each fetches what the next needs.
static void batch_file(Notes *notes, Note *batch, size_t count) {
    Spanning *spanning = notes->spanning;
    const Numbering numbering = *notes->numbering;
    Order *orders = spanning->orders.data;
    for (size_t i = 0; i < count + 2UL * LOOKAHEAD && !notes->error; i++) {
        if (i < count) {
            __builtin_prefetch(&numbering.words[batch[i].target / 64]);
            __builtin_prefetch(&numbering.ranks[batch[i].target / 64]);
        }
        if (i - LOOKAHEAD < count) {
            Note *note = &batch[i - LOOKAHEAD];
            note->target = numbering_find(&numbering, note->target);
            __builtin_prefetch(&orders[note->target]);
        }
        if (i < 2UL * LOOKAHEAD)
            continue;
        Note note = batch[i - 2UL * LOOKAHEAD];
        if (note.is_visit)
            orders[note.target] = note.order;
        else if (note.target == NO_NODE)
            spanning->broken += note.order != 0;
        else if (orders[note.target] != note.order)
            arcs_add(&spanning->arcs, note.order, orders[note.target], &notes->error);
    }
    notes->has_failed = notes->error != NULL;
}

static void *filer_main(void *data) {
    Notes *notes = data;
    for (void *batch; (batch = g_async_queue_pop(notes->full)) != notes; g_async_queue_push(notes->empty, batch))
        batch_file(notes, batch, BATCH_NOTES);
    return NULL;
}

Notes *notes_new(const Numbering *numbering, Spanning *spanning) {
    Notes *notes = g_new(Notes, 1);
    *notes = (Notes){numbering, spanning, g_new(Note, (size_t)BATCHES * BATCH_NOTES), .empty = g_async_queue_new(),
                     .full = g_async_queue_new()};
    for (size_t i = 0; i < BATCHES; i++)
        g_async_queue_push(notes->empty, notes->batches + i * BATCH_NOTES);
    return notes;
}

NoteCursor notes_turn(Notes *notes) {
    if (notes->present && !notes->filer)
        notes->filer = g_thread_try_new("notes", filer_main, notes, NULL);
    if (notes->filer)
        g_async_queue_push(notes->full, g_steal_pointer(&notes->present));
    if (notes->present)
        batch_file(notes, notes->present, BATCH_NOTES);
    else
        notes->present = g_async_queue_pop(notes->empty);
    return (NoteCursor){notes->present, notes->present + BATCH_NOTES};
}

bool notes_have_failed(const Notes *notes) {
    return notes->has_failed;
}

bool notes_finish(Notes *notes, NoteCursor cursor, GError **error) {
    if (notes->filer) {
        g_async_queue_push(notes->full, notes);
        g_thread_join(notes->filer);
    }
    if (notes->present)
        batch_file(notes, notes->present, cursor.next - notes->present);
    bool filed = !notes->error;
    if (!filed)
        g_propagate_error(error, notes->error);
    g_async_queue_unref(notes->empty);
    g_async_queue_unref(notes->full);
    g_free(notes->batches);
    g_free(notes);
    return filed;
}
