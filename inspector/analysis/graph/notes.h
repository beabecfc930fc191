// What the depth-first search comes upon, filed by another thread. In a scattered heap the search is a chain of cache
// misses, one for each object, and this keeps all else off that chain.
#pragma once

#include "analysis/graph/spanning.h"

// A visit, or a reference to what has been visited.
typedef struct {
    uint64_t target; // a Position, and later its Node
    Order order;     // the visited object's, or that of the reference's holder
    uint32_t is_visit;
} Note;

typedef struct Notes Notes;

// The room in the present batch.
typedef struct {
    Note *next, *end;
} NoteCursor;

// Until notes_finish, the spanning's orders, arcs and count of broken references are theirs.
Notes *notes_new(const Numbering *numbering, Spanning *spanning);

// Hands over the batch that is full, if any, and starts another.
NoteCursor notes_turn(Notes *notes);

// True once filing has failed, so that there is no use in going on.
bool notes_have_failed(const Notes *notes);

// Files all up to the cursor, and frees the notes.
bool notes_finish(Notes *notes, NoteCursor cursor, GError **error);

ALWAYS_INLINE void note_take(Notes *notes, NoteCursor *cursor, Note note) {
    if (G_UNLIKELY(cursor->next == cursor->end))
        *cursor = notes_turn(notes);
    *cursor->next++ = note;
}
