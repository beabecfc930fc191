// A journal is a process's memory as a sequence of records, of which later ones overrule earlier ones: see
// docs/files.md.
#pragma once

#include "base/address.h"

#include <stddef.h>

#define RECORD_MAGIC "OOPSREC2"

enum {
    JOURNAL_BLOCK_BYTES = 1024,
    // A window is an aligned range of addresses. All those of a journal have one size, which is a power of two.
    SMALLEST_WINDOW_BYTES = 1 << 20,
    LARGEST_WINDOW_BYTES = 16 << 20,
};

typedef enum {
    RECORD_OPENING = 1, // has no payload; its payload_crc is that of all that comes before it
    RECORD_BLOCKS,      // the blocks of one window that its bitmap names, in order
    RECORD_CLOSING,     // an ELF header with its segments and notes
} RecordKind;

// A record is this, and then a payload that is padded with zeros to whole pages, so that it can be mapped.
typedef struct {
    char magic[sizeof RECORD_MAGIC - 1];
    uint32_t header_crc;  // of the rest of the header
    uint32_t payload_crc; // with the padding
    uint32_t kind;
    uint32_t window_bytes;
    uint64_t payload_bytes;
    Address window;          // of a RECORD_BLOCKS
    uint64_t records_before; // of a RECORD_CLOSING
    uint64_t bitmap[(PAGE_BYTES - 48) / sizeof(uint64_t)];
} RecordHeader;

_Static_assert(sizeof(RecordHeader) == PAGE_BYTES, "a header is one page");
_Static_assert(sizeof((RecordHeader *)0)->bitmap * 8 * JOURNAL_BLOCK_BYTES >= LARGEST_WINDOW_BYTES, "a bit a block");

uint32_t record_header_crc(const RecordHeader *header);
