#include "analysis/graph/arcs.h"

#include <string.h>

enum { LEAST_GROWTH = 256 * 1024 };

void arcs_init(Arcs *arcs, uint64_t limit, const char *scratch) {
    *arcs = (Arcs){.buckets = g_new0(Bucket, limit / BUCKET_TARGETS + 1), .scratch = scratch};
}

void arcs_clear(Arcs *arcs) {
    bulk_clear(&arcs->pool);
    g_clear_pointer(&arcs->buckets, g_free);
}

bool arcs_extend(Arcs *arcs, Bucket *bucket, GError **error) {
    size_t size = arcs->pool.size;
    if (arcs->chunk_count == UINT32_MAX)
        return fail(error, ERROR_UNSUPPORTED, "the heap holds more references than a graph can");
    if ((arcs->chunk_count + 1) * CHUNK_ARCS * sizeof(Arc) > size &&
        !bulk_resize(&arcs->pool, size + CLAMP(size, LEAST_GROWTH, MAX(size / 32, 16U << 20)), arcs->scratch, error))
        return false;
    arcs_chunk(arcs, ++arcs->chunk_count)->from = bucket->chunk;
    *bucket = (Bucket){arcs->chunk_count, CHUNK_ARCS - 1};
    return true;
}

bool bucket_open(Arcs *arcs, uint32_t bucket, const void *items, size_t item_bytes, OpenBucket *open, GError **error) {
    Bucket newest = arcs->buckets[bucket];
    g_ptr_array_set_size(open->chunks, 0);
    if (newest.chunk)
        memset(open->first, 0, sizeof open->first);
    for (uint32_t chunk = newest.chunk, unused = newest.room; chunk; unused = 0) {
        if (open->chunks->len > UINT32_MAX / CHUNK_ARCS)
            return fail(error, ERROR_UNSUPPORTED, "over four billion references lead to a few objects");
        Arc *arc = arcs_chunk(arcs, chunk);
        uint32_t base = open->chunks->len * CHUNK_ARCS;
        g_ptr_array_add(open->chunks, arc);
        for (uint32_t i = unused + 1; i < CHUNK_ARCS; i++) {
            __builtin_prefetch((const char *)items + arc[i].from * item_bytes);
            uint32_t *first = &open->first[arc[i].to % BUCKET_TARGETS];
            arc[i].to = *first;
            *first = base + i;
        }
        chunk = arc->from;
    }
    return true;
}
