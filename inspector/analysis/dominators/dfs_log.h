// A log of the depth-first search, from which another thread builds the SpanningTree. In a scattered heap the search is
// a chain of cache misses, one for each object, and the log keeps all other work off that chain.
#pragma once

#include "analysis/dominators/spanning_tree.h"

// A visit, or a reference to what has been visited.
typedef struct {
    uint64_t target; // a Position, and later its Node
    Order order;     // the visited object's, or that of the reference's holder
    uint32_t is_visit;
} DfsEvent;

typedef struct DfsLog DfsLog;

// The free part of the present batch.
typedef struct {
    DfsEvent *next, *end;
} DfsLogCursor;

// Until dfs_log_finish, the log owns the tree's orders, arcs and count of broken references.
DfsLog *dfs_log_new(const Numbering *numbering, SpanningTree *spanning);

// Hands over the batch that is full, if any, and starts another.
DfsLogCursor dfs_log_next_batch(DfsLog *log);

// True once the consumer has failed, so that there is no use in going on.
bool dfs_log_has_failed(const DfsLog *log);

// Applies all events up to the cursor, and frees the log.
bool dfs_log_finish(DfsLog *log, DfsLogCursor cursor, GError **error);

ALWAYS_INLINE void dfs_log_add(DfsLog *log, DfsLogCursor *cursor, DfsEvent event) {
    if (G_UNLIKELY(cursor->next == cursor->end))
        *cursor = dfs_log_next_batch(log);
    *cursor->next++ = event;
}
