// Finished blocks wait in a short ring. Whoever finds the next one there writes it, while the others go on.
#include "export/hprof/blocks.h"

#include "base/bulk.h"
#include "base/parallel.h"

#include <libdeflate.h>
#include <string.h>

enum {
    SLOTS_PER_WORKER = 2,
    GZIP_LEVEL = 1,
    COMMENT_ROOM = 64,
    BLOCKS_BETWEEN_ROOM_CHECKS = 32,
};

typedef struct {
    const BlockSource *source;
    bool gzip;
    PrivateFile *file;
    Progress *progress;
    uint8_t *buffers; // one for each slot, and then one for each worker
    size_t buffer_bytes;
    unsigned slots;

    GMutex lock; // guards all below
    GCond changed;
    size_t ready[MAX_WORKERS * SLOTS_PER_WORKER]; // the bytes that wait in each slot
    size_t taken, written;                        // counts of blocks
    bool writing;
    GError *error;
} Ring;

static uint8_t *ring_buffer(const Ring *ring, size_t index) {
    return ring->buffers + index * ring->buffer_bytes;
}

// With this comment in the first member, as HotSpot has it, readers seek in the file without unpacking it.
static size_t comment_insert(uint8_t *member, size_t size, size_t block_bytes) {
    enum { HEADER_BYTES = 10, FLAGS_OFFSET = 3, HAS_COMMENT = 0x10 };
    char comment[COMMENT_ROOM];
    size_t length = g_snprintf(comment, sizeof comment, "HPROF BLOCKSIZE=%zu", block_bytes) + 1;
    memmove(member + HEADER_BYTES + length, member + HEADER_BYTES, size - HEADER_BYTES);
    memcpy(member + HEADER_BYTES, comment, length);
    member[FLAGS_OFFSET] |= HAS_COMMENT;
    return size + length;
}

static size_t block_make(const Ring *ring, size_t index, unsigned worker, struct libdeflate_compressor *compressor) {
    const BlockSource *source = ring->source;
    uint8_t *slot = ring_buffer(ring, index % ring->slots);
    if (!compressor)
        return source->fill(source->data, index, slot);
    uint8_t *plain = ring_buffer(ring, ring->slots + worker);
    size_t size = source->fill(source->data, index, plain);
    size = libdeflate_gzip_compress(compressor, plain, size, slot, ring->buffer_bytes - COMMENT_ROOM);
    return index == 0 ? comment_insert(slot, size, source->largest) : size;
}

// Nobody knows a gzipped file's size beforehand, and on a tmpfs it must stop short of the memory limit.
static bool block_write(Ring *ring, size_t index, size_t size, GError **error) {
    bool checks_room =
        ring->gzip && index % BLOCKS_BETWEEN_ROOM_CHECKS == 0 && file_is_in_memory(ring->file->descriptor);
    ring->progress->done = index;
    return progress_check(ring->progress, error) && (!checks_room || private_file_expect(ring->file, size, error)) &&
           private_file_append(ring->file, ring_buffer(ring, index % ring->slots), size, error);
}

// The caller holds the lock.
static void ready_blocks_write(Ring *ring) {
    ring->writing = true;
    for (size_t size; !ring->error && (size = ring->ready[ring->written % ring->slots]);) {
        GError *error = NULL;
        size_t index = ring->written;
        g_mutex_unlock(&ring->lock);
        block_write(ring, index, size, &error);
        g_mutex_lock(&ring->lock);
        ring->error = error;
        ring->ready[ring->written++ % ring->slots] = 0;
        g_cond_broadcast(&ring->changed);
    }
    ring->writing = false;
}

// A worker waits only for blocks that a running worker has taken.
static void ring_work(void *data, unsigned worker) {
    Ring *ring = data;
    struct libdeflate_compressor *compressor = ring->gzip ? libdeflate_alloc_compressor(GZIP_LEVEL) : NULL;
    if (ring->gzip && !compressor)
        return;
    g_mutex_lock(&ring->lock);
    while (!ring->error && ring->taken < ring->source->count) {
        if (ring->taken - ring->written == ring->slots) {
            g_cond_wait(&ring->changed, &ring->lock);
            continue;
        }
        size_t index = ring->taken++;
        g_mutex_unlock(&ring->lock);
        size_t size = block_make(ring, index, worker, compressor);
        g_mutex_lock(&ring->lock);
        ring->ready[index % ring->slots] = size;
        if (!ring->writing)
            ready_blocks_write(ring);
    }
    g_mutex_unlock(&ring->lock);
    libdeflate_free_compressor(compressor);
}

bool blocks_write(const BlockSource *source, bool gzip, PrivateFile *file, Progress *progress, GError **error) {
    unsigned workers = parallel_worker_count();
    Ring ring = {source, gzip, file, progress, .slots = workers * SLOTS_PER_WORKER};
    ring.buffer_bytes = libdeflate_gzip_compress_bound(NULL, source->largest) + COMMENT_ROOM;
    g_auto(Bulk) buffers = {0};
    if (!bulk_resize(&buffers, (ring.slots + workers) * ring.buffer_bytes, NULL, error))
        return false;
    ring.buffers = buffers.data;
    progress_begin(progress, "writing the dump", source->count);
    parallel_run(workers, ring_work, &ring);
    g_mutex_clear(&ring.lock);
    g_cond_clear(&ring.changed);
    if (!ring.error)
        return ring.written == source->count || fail(error, ERROR_FAILED, "there is not enough memory to compress");
    g_propagate_error(error, ring.error);
    return false;
}
