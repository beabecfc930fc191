// A log of the depth-first search, from which another thread builds the SpanningTree. In a scattered heap the search is
// a chain of cache misses, one for each object, and the log keeps all other work off that chain.
#pragma once

#include "analysis/dominators/spanning_tree.h"

// A visit, or a reference to an object that is already visited.
typedef struct {
    uint64_t target; // a Position, and later its Node
    Order order;     // the visited object's, or that of the reference's holder
    uint32_t is_visit;
} DfsEvent;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the padding keeps two threads apart
typedef struct {
    DfsEvent *next, *end; // the free part of the present batch
    // The consumer reads what follows, so it must not share a cache line with `next`.
    _Alignas(CACHE_LINE_BYTES) atomic_bool has_failed; // the search may as well stop
    const Numbering *numbering;                        // the rest is private
    SpanningTree *spanning;
    DfsEvent *batches, *present;
    GAsyncQueue *empty, *full; // of batches; pushing the log itself to `full` ends the consumer
    GThread *consumer;         // NULL until a batch is full, and where no thread can be started
    GError *error;
} DfsLog;

// Until dfs_log_finish, the log owns the tree's orders, arcs and count of broken references.
void dfs_log_init(DfsLog *log, const Numbering *numbering, SpanningTree *spanning);

// Hands over the batch that is full, if any, and starts another.
void dfs_log_next_batch(DfsLog *log);

// Applies the remaining events, and releases what the log holds.
bool dfs_log_finish(DfsLog *log, GError **error);

ALWAYS_INLINE void dfs_log_add(DfsLog *log, DfsEvent event) {
    if (G_UNLIKELY(log->next == log->end))
        dfs_log_next_batch(log);
    *log->next++ = event;
}
