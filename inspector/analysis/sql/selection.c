#include "analysis/sql/selection.h"

// Returns the next prefetched object, and prefetches another in its place.
static Position ahead_shift(Cursor *cursor) {
    Position *slot = &cursor->ahead[cursor->next_ahead++ % CURSOR_LOOKAHEAD];
    Position next = *slot;
    if (bits_next(&cursor->bits, slot))
        object_prefetch(cursor->table->database, *slot);
    else
        *slot = NO_POSITION;
    return next;
}

void cursor_start_bitmap(Cursor *cursor, const uint64_t *bitmap) {
    cursor->bits = bits_between(bitmap, 0, bitmap ? cursor->table->database->graph->numbering.word_count * 64 : 0);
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
