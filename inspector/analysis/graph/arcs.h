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
    uint32_t to; // once its bucket is open: the number of the next arc with that target, or 0
} Arc;

// A chunk's first arc is none: its `from` is the bucket's chunk before it.
typedef struct {
    uint32_t chunk; // the newest, counted from 1; 0 for none
    uint32_t room;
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
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arcs, arcs_clear)

// Private to arcs_add.
bool arcs_extend(Arcs *arcs, Bucket *bucket, GError **error);

static inline Arc *arcs_chunk(const Arcs *arcs, uint32_t chunk) {
    return (Arc *)arcs->pool.data + (chunk - 1ULL) * CHUNK_ARCS;
}

static inline bool arcs_add(Arcs *arcs, Order from, Order to, GError **error) {
    Bucket *bucket = &arcs->buckets[to >> BUCKET_SHIFT];
    if (G_UNLIKELY(!bucket->room) && !arcs_extend(arcs, bucket, error))
        return false;
    arcs_chunk(arcs, bucket->chunk)[bucket->room--] = (Arc){from, to};
    return true;
}

// One bucket's arcs, as a list for each target.
typedef struct {
    uint32_t first[BUCKET_TARGETS]; // an arc's number, or 0
    GPtrArray *chunks;
} OpenBucket;

// Links the arcs in place, so it works once for a bucket. It prefetches the item of `item_bytes` in `items` that each
// arc's source indexes. `open->chunks` must exist, and is empty afterwards if the bucket is.
bool bucket_open(Arcs *arcs, uint32_t bucket, const void *items, size_t item_bytes, OpenBucket *open, GError **error);

static inline const Arc *bucket_arc(const OpenBucket *open, uint32_t number) {
    return (const Arc *)open->chunks->pdata[number / CHUNK_ARCS] + number % CHUNK_ARCS;
}
