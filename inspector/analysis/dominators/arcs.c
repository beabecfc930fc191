#include "analysis/dominators/arcs.h"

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
