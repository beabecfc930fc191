#include "target/capture/journal.h"

#include <libdeflate.h>
#include <string.h>

struct RecordWriter {
    Journal *journal;
    RecordHeader *record; // with space for its payload
    ZstdPacker *packer;   // NULL unless the journal is compressed
};

uint32_t record_header_crc(const RecordHeader *header) {
    return libdeflate_crc32(0, &header->payload_crc, sizeof *header - offsetof(RecordHeader, payload_crc));
}

// A reader maps each window by itself, and Linux allows a process 65,530 mappings (vm.max_map_count).
void journal_init(Journal *journal, PrivateFile *file, bool zstd, uint64_t bytes) {
    enum { MOST_WINDOWS = 16384 };
    *journal = (Journal){file, zstd, .window_bytes = SMALLEST_WINDOW_BYTES};
    while (journal->window_bytes < LARGEST_WINDOW_BYTES && bytes / journal->window_bytes > MOST_WINDOWS)
        journal->window_bytes *= 2;
    if (file)
        g_mutex_init(&journal->lock);
}

void journal_clear(Journal *journal) {
    if (journal->file)
        g_mutex_clear(&journal->lock);
}

static void header_seal(const Journal *journal, RecordHeader *header, const void *checked, size_t size) {
    memcpy(header->magic, RECORD_MAGIC, sizeof header->magic);
    header->window_bytes = journal->window_bytes;
    header->payload_crc = libdeflate_crc32(0, checked, size);
    header->header_crc = record_header_crc(header);
}

static bool bytes_append(Journal *journal, const void *bytes, size_t size, GError **error) {
    return (journal->zstd ? zstd_append : private_file_append)(journal->file, bytes, size, error);
}

bool journal_open(Journal *journal, const GString *front, GError **error) {
    RecordHeader header = {.kind = RECORD_OPENING};
    header_seal(journal, &header, front->str, front->len);
    journal->records++;
    return bytes_append(journal, front->str, front->len, error) && bytes_append(journal, &header, sizeof header, error);
}

bool journal_close(Journal *journal, GString *front, GError **error) {
    RecordHeader header = {.kind = RECORD_CLOSING, .payload_bytes = front->len, .records_before = journal->records};
    g_string_set_size(front, align_up(front->len, PAGE_BYTES));
    memset(front->str + header.payload_bytes, 0, front->len - header.payload_bytes);
    header_seal(journal, &header, front->str, front->len);
    return bytes_append(journal, &header, sizeof header, error) && bytes_append(journal, front->str, front->len, error);
}

RecordWriter *record_writer_new(Journal *journal) {
    RecordWriter *writer = g_new(RecordWriter, 1);
    *writer = (RecordWriter){journal, g_malloc(sizeof(RecordHeader) + journal->window_bytes),
                             journal->zstd ? zstd_packer_new() : NULL};
    *writer->record = (RecordHeader){.kind = RECORD_BLOCKS};
    return writer;
}

void record_writer_free(RecordWriter *writer) {
    g_clear_pointer(&writer->packer, zstd_packer_free);
    g_free(writer->record);
    g_free(writer);
}

uint64_t record_writer_bytes(const Journal *journal) {
    return journal->zstd ? 2UL * journal->window_bytes + ZSTD_PACKER_BYTES : journal->window_bytes;
}

void record_add(RecordWriter *writer, Address address, const uint8_t *block) {
    RecordHeader *record = writer->record;
    size_t index = (address & (writer->journal->window_bytes - 1)) / JOURNAL_BLOCK_BYTES;
    record->bitmap[index / 64] |= 1ULL << index % 64;
    memcpy((uint8_t *)(record + 1) + record->payload_bytes, block, JOURNAL_BLOCK_BYTES);
    record->payload_bytes += JOURNAL_BLOCK_BYTES;
}

bool record_write(RecordWriter *writer, Address window, GError **error) {
    Journal *journal = writer->journal;
    RecordHeader *record = writer->record;
    uint8_t *payload = (uint8_t *)(record + 1);
    size_t padded = align_up(record->payload_bytes, PAGE_BYTES);
    memset(payload + record->payload_bytes, 0, padded - record->payload_bytes);
    record->window = window;
    header_seal(journal, record, payload, padded);
    size_t size = sizeof *record + padded;
    const void *bytes = writer->packer ? zstd_pack(writer->packer, record, &size, error) : record;

    g_mutex_lock(&journal->lock);
    bool written = bytes && private_file_append(journal->file, bytes, size, error);
    journal->records++;
    g_mutex_unlock(&journal->lock);
    *record = (RecordHeader){.kind = RECORD_BLOCKS};
    return written;
}
