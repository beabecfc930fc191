// The checksums that end a snapshot: see docs/files.md. A block is checked when it is first read, so that a small
// question to a large file stays quick.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GArray *sums; // of uint32_t; the last is of a block that may not be full yet
    uint64_t size;
} ChecksumWriter;

void checksum_writer_add(ChecksumWriter *writer, const void *bytes, size_t size);
// What ends the file, after all that was added. It clears the writer.
GBytes *checksum_writer_finish(ChecksumWriter *writer);
// The size of that, after so many bytes.
uint64_t checksums_bytes(uint64_t size);

typedef struct Checksums Checksums;

// NULL unless the file ends with checksums. Its bytes must outlive them.
Checksums *checksums_open(const uint8_t *file, size_t size);
void checksums_free(Checksums *checksums);

// Checks a part of the file. Any thread may call it.
void checksums_check(Checksums *checksums, const uint8_t *bytes, size_t size);
// The share of the file that is not known to be damaged.
double checksums_sound_share(const Checksums *checksums);
