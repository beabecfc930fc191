// Writes a journal, only ever at its end, so that it can go into a pipe.
#pragma once

#include "base/private_file.h"
#include "base/zstd_frames.h"
#include "target/capture/journal_format.h"

typedef struct {
    PrivateFile *file; // not owned
    bool zstd;
    uint32_t window_bytes;
    GMutex lock; // guards the file and the count
    uint64_t records;
} Journal;

// Chooses windows that suit so many bytes of memory.
void journal_init(Journal *journal, PrivateFile *file, bool zstd, uint64_t bytes);
void journal_clear(Journal *journal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journal, journal_clear)

// Writes whole pages that are to come first, and then the opening record.
bool journal_open(Journal *journal, const GString *front, GError **error);
// Writes the closing record. It changes `front`.
bool journal_close(Journal *journal, GString *front, GError **error);

// Makes one record of blocks after another. Several threads may each use one at once.
typedef struct RecordWriter RecordWriter;
RecordWriter *record_writer_new(Journal *journal);
void record_writer_free(RecordWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordWriter, record_writer_free)
// The memory that one takes.
uint64_t record_writer_bytes(const Journal *journal);

// The blocks of a record lie in one window, and come in order.
void record_add(RecordWriter *writer, Address address, const uint8_t *block);
bool record_write(RecordWriter *writer, Address window, GError **error);
