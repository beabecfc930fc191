// Moves a cursor through the objects in a bitmap of Positions, or to one object.
#pragma once

#include "analysis/sql/tables.h"

// Each puts the cursor on its first object. A bitmap that is NULL is empty, and `object` may be NO_POSITION.
void cursor_start_bitmap(Cursor *cursor, const uint64_t *bitmap);
void cursor_start_object(Cursor *cursor, Position object);
// Fits TableType.next.
void cursor_next_object(Cursor *cursor);

// Makes the object the cursor's row, or ends the cursor at NO_POSITION.
static inline void cursor_move(Cursor *cursor, Position object) {
    cursor->ended = object == NO_POSITION;
    cursor->row_id = object;
    if (!cursor->ended)
        cursor->object = frozen_object_at(cursor->table->database->graph->heap, object);
}

// Prefetches the object's header and the fields that a query is most likely to read. This must be inlined, or the
// compiler drops the call as having no effect.
ALWAYS_INLINE void object_prefetch(const Database *database, Position object) {
    const uint8_t *bytes = view_bytes(&database->graph->heap->view, object);
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + CACHE_LINE_BYTES);
}
