// The checksums that end a snapshot: see docs/files.md. A block is checked when it is first read, so that a small
// question to a large file stays quick.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { CHECKSUM_BLOCK_BYTES = 64 * 1024 };

// The size of what ends the file, after so many bytes.
uint64_t checksums_bytes(uint64_t size);
// That end, with its sums yet to be filled in. The caller frees it.
uint8_t *checksums_begin(uint64_t size);
// Fills in the sums of whole blocks, from this offset in the file on. Several threads may call it at once.
void checksums_fill(uint8_t *end, uint64_t offset, const uint8_t *bytes, size_t size);

typedef struct Checksums Checksums;

// NULL unless the file ends with checksums. Its bytes must outlive them.
Checksums *checksums_open(const uint8_t *file, size_t size);
void checksums_free(Checksums *checksums);

// Checks a part of the file. Any thread may call it.
void checksums_check(Checksums *checksums, const uint8_t *bytes, size_t size);
// The share of the file that is not known to be damaged.
double checksums_sound_share(const Checksums *checksums);
