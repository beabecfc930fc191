// What the depth-first search comes upon, applied by another thread. In a scattered heap the search is a chain of cache
// misses, one for each object, and this keeps all else off that chain.
#pragma once

#include "analysis/dominators/spanning_tree.h"

// A visit, or a reference to what has been visited.
typedef struct {
    uint64_t target; // a Position, and later its Node
    Order order;     // the visited object's, or that of the reference's holder
    uint32_t is_visit;
} DfsEvent;

typedef struct DfsLog DfsLog;

// The room in the present batch.
typedef struct {
    DfsEvent *next, *end;
} DfsLogCursor;

// Until dfs_log_finish, the spanning's orders, arcs and count of broken references are theirs.
DfsLog *dfs_log_new(const Numbering *numbering, SpanningTree *spanning);

// Hands over the batch that is full, if any, and starts another.
DfsLogCursor dfs_log_next_batch(DfsLog *log);

// True once filing has failed, so that there is no use in going on.
bool dfs_log_has_failed(const DfsLog *log);

// Files all up to the cursor, and frees the notes.
bool dfs_log_finish(DfsLog *log, DfsLogCursor cursor, GError **error);

ALWAYS_INLINE void dfs_log_add(DfsLog *log, DfsLogCursor *cursor, DfsEvent event) {
    if (G_UNLIKELY(cursor->next == cursor->end))
        *cursor = dfs_log_next_batch(log);
    *cursor->next++ = event;
}
