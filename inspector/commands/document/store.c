#include "commands/document/store.h"

#include "base/address.h"
#include "base/budget.h"
#include "base/bulk.h"

#include <zstd.h>

enum {
    SMALL_CHUNK = 64 * 1024,
    LARGEST_CHUNK = 256 << 20,
    WORTH_BULK = 2 * HUGE_PAGE_BYTES, // from this size on a store takes its chunks as Bulk, and compresses
    WORTH_COMPRESSING = 1024,
};

struct Store {
    char *next, *end; // the rest of the newest chunk
    uint64_t size;
    GPtrArray *small;
    GArray *large; // of Bulk
    char *scratch;
    GError *failure;
    ZSTD_CCtx *compressor;
};

Store *store_new(const char *scratch) {
    Store *store = g_new(Store, 1);
    *store = (Store){.small = g_ptr_array_new_with_free_func(g_free),
                     .large = g_array_new(FALSE, FALSE, sizeof(Bulk)),
                     .scratch = g_strdup(scratch)};
    return store;
}

void store_free(Store *store) {
    for (guint i = 0; i < store->large->len; i++)
        bulk_clear(&g_array_index(store->large, Bulk, i));
    g_array_unref(store->large);
    g_ptr_array_unref(store->small);
    ZSTD_freeCCtx(store->compressor);
    g_clear_error(&store->failure);
    g_free(store->scratch);
    g_free(store);
}

static bool chunk_add(Store *store, size_t least) {
    size_t size = MAX(least, SMALL_CHUNK);
    if (store->size + size <= WORTH_BULK) {
        g_ptr_array_add(store->small, store->next = g_malloc(size));
    } else {
        Bulk bulk = {0};
        size = align_up(MAX(least, MIN(store->size / 8, LARGEST_CHUNK)), HUGE_PAGE_BYTES);
        if (store->failure || !bulk_resize(&bulk, size, store->scratch, &store->failure)) {
            budget_exhaust(size);
            return false;
        }
        g_array_append_val(store->large, bulk);
        store->next = bulk.data;
    }
    store->end = store->next + size;
    store->size += size;
    return true;
}

void *store_take(Store *store, size_t size) {
    size = align_up(size, WORD_BYTES);
    if (store->failure || (size > (size_t)(store->end - store->next) && !chunk_add(store, size)))
        return NULL;
    store->next += size;
    return store->next - size;
}

const char *store_scratch(const Store *store) {
    return store->scratch;
}

const GError *store_failure(const Store *store) {
    return store->failure;
}

Packed *store_pack(Store *store, const char *text, size_t length) {
    Packed *packed = store_take(store, sizeof *packed + length);
    if (!packed)
        return NULL;
    *packed = (Packed){NULL, length, length};
    if (store->size > WORTH_BULK && length >= WORTH_COMPRESSING &&
        (store->compressor = store->compressor ?: ZSTD_createCCtx())) {
        size_t size = ZSTD_compressCCtx(store->compressor, packed->stored, length - 1, text, length, 1);
        packed->stored_length = ZSTD_isError(size) ? length : size;
    }
    if (packed->stored_length == length)
        memcpy(packed->stored, text, length);
    store->next = packed->stored + align_up(packed->stored_length, WORD_BYTES);
    return packed;
}

void packed_append(const Packed *packed, GString *out) {
    if (packed->stored_length == packed->length) {
        g_string_append_len(out, packed->stored, (gssize)packed->length);
        return;
    }
    size_t start = out->len;
    g_string_set_size(out, start + packed->length);
    if (ZSTD_decompress(out->str + start, packed->length, packed->stored, packed->stored_length) != packed->length)
        g_error("failed to allocate a decompressor"); // nothing else can go wrong
}
