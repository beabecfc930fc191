// The references that a depth-first search did not follow, in 8 bytes each, to be read back by target.
#pragma once

#include "base/bulk.h"

#include <stdint.h>

// An object's number in the order of a depth-first search. 0 stands for the roots together.
typedef uint32_t Order;

enum {
    BUCKET_SHIFT = 12, // a bucket's arcs, and what they lead to, should fit into the second-level cache
    BUCKET_TARGETS = 1 << BUCKET_SHIFT,
    CHUNK_ARCS = 256,
};

typedef struct {
    Order from;
    Order to;
} Arc;

// The first Arc of a chunk is a header: its `from` is the number of the bucket's previous chunk.
typedef struct {
    uint32_t chunk; // the newest, counted from 1; 0 for none
    uint32_t free_arcs;
} Bucket;

typedef struct {
    Bulk pool;
    uint64_t chunk_count;
    Bucket *buckets;
    const char *scratch;
} Arcs;

// Every target will be below `limit`.
void arcs_init(Arcs *arcs, uint64_t limit, const char *scratch);
void arcs_clear(Arcs *arcs);

// Private to arcs_add.
bool arcs_extend(Arcs *arcs, Bucket *bucket, GError **error);

static inline Arc *arcs_chunk(const Arcs *arcs, uint32_t chunk) {
    return (Arc *)arcs->pool.data + (chunk - 1ULL) * CHUNK_ARCS;
}

static inline bool arcs_add(Arcs *arcs, Order from, Order to, GError **error) {
    Bucket *bucket = &arcs->buckets[to >> BUCKET_SHIFT];
    if (G_UNLIKELY(!bucket->free_arcs) && !arcs_extend(arcs, bucket, error))
        return false;
    arcs_chunk(arcs, bucket->chunk)[bucket->free_arcs--] = (Arc){from, to};
    return true;
}

// The arcs of one chunk, from `first` up to CHUNK_ARCS:
//
//     for (ArcChunk chunk = chunk_newest(arcs, bucket); chunk.arcs; chunk = chunk_before(arcs, chunk))
typedef struct {
    Arc *arcs;
    unsigned first;
} ArcChunk;

static inline ArcChunk chunk_newest(const Arcs *arcs, uint32_t bucket) {
    Bucket newest = arcs->buckets[bucket];
    return (ArcChunk){newest.chunk ? arcs_chunk(arcs, newest.chunk) : NULL, newest.free_arcs + 1};
}

static inline ArcChunk chunk_before(const Arcs *arcs, ArcChunk chunk) {
    return (ArcChunk){chunk.arcs->from ? arcs_chunk(arcs, chunk.arcs->from) : NULL, 1};
}
