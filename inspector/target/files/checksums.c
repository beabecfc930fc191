#include "target/files/checksums.h"

#include "base/bytes.h"
#include "base/parallel.h"

#include <libdeflate.h>
#include <stdatomic.h>
#include <string.h>

enum { BLOCKS_WORTH_A_THREAD = 128 };

static const char magic[8] = {'O', 'O', 'P', 'S', 'C', 'R', 'C', '1'};

typedef struct {
    uint64_t size; // of all that comes before the sums
    char magic[sizeof magic];
} Footer;

static uint64_t block_count(uint64_t size) {
    return size / CHECKSUM_BLOCK_BYTES + (size % CHECKSUM_BLOCK_BYTES != 0);
}

uint64_t checksums_bytes(uint64_t size) {
    return block_count(size) * sizeof(uint32_t) + sizeof(Footer);
}

uint8_t *checksums_begin(uint64_t size) {
    Footer footer = {.size = size};
    memcpy(footer.magic, magic, sizeof magic);
    uint8_t *end = g_malloc(checksums_bytes(size));
    memcpy(end + checksums_bytes(size) - sizeof footer, &footer, sizeof footer);
    return end;
}

void checksums_fill(uint8_t *end, uint64_t offset, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at += CHECKSUM_BLOCK_BYTES) {
        uint32_t sum = libdeflate_crc32(0, bytes + at, MIN(size - at, CHECKSUM_BLOCK_BYTES));
        memcpy(end + (offset + at) / CHECKSUM_BLOCK_BYTES * sizeof sum, &sum, sizeof sum);
    }
}

typedef enum { BLOCK_UNCHECKED, BLOCK_SOUND, BLOCK_DAMAGED } BlockState;

struct Checksums {
    const uint8_t *file;
    uint64_t size;
    atomic_size_t damaged_blocks;
    atomic_uchar states[];
};

Checksums *checksums_open(const uint8_t *file, size_t size) {
    Footer footer = {0};
    if (size >= sizeof footer)
        memcpy(&footer, file + size - sizeof footer, sizeof footer);
    if (memcmp(footer.magic, magic, sizeof magic) != 0 || footer.size == 0 || footer.size > size ||
        checksums_bytes(footer.size) != size - footer.size)
        return NULL;
    Checksums *checksums = g_malloc0(sizeof(Checksums) + block_count(footer.size));
    checksums->file = file;
    checksums->size = footer.size;
    return checksums;
}

void checksums_free(Checksums *checksums) {
    g_free(checksums);
}

typedef struct {
    Checksums *checksums;
    uint64_t first, count;
    unsigned workers;
} Checking;

static void share_check(void *data, unsigned worker) {
    const Checking *checking = data;
    Checksums *checksums = checking->checksums;
    uint64_t end = checking->first + checking->count * (worker + 1) / checking->workers;
    for (uint64_t block = checking->first + checking->count * worker / checking->workers; block < end; block++) {
        if (checksums->states[block] != BLOCK_UNCHECKED)
            continue;
        uint64_t start = block * CHECKSUM_BLOCK_BYTES;
        bool sound = libdeflate_crc32(0, checksums->file + start, MIN(checksums->size - start, CHECKSUM_BLOCK_BYTES)) ==
                     load_u32(checksums->file + checksums->size + block * sizeof(uint32_t));
        if (atomic_exchange(&checksums->states[block], sound ? BLOCK_SOUND : BLOCK_DAMAGED) == BLOCK_UNCHECKED)
            checksums->damaged_blocks += !sound;
    }
}

void checksums_check(Checksums *checksums, const uint8_t *bytes, size_t size) {
    uint64_t start = bytes - checksums->file;
    uint64_t first = start / CHECKSUM_BLOCK_BYTES;
    uint64_t end = block_count(MIN(start + size, checksums->size));
    while (first < end && checksums->states[first] != BLOCK_UNCHECKED)
        first++;
    if (first >= end)
        return;
    unsigned workers = end - first < BLOCKS_WORTH_A_THREAD ? 1 : parallel_worker_count();
    parallel_run(workers, share_check, &(Checking){checksums, first, end - first, workers});
}

double checksums_sound_share(const Checksums *checksums) {
    return 1 - (double)checksums->damaged_blocks / (double)block_count(checksums->size);
}
