// Compresses with zstd, each buffer as a frame of its own. Frames that follow each other are one .zst file.
#pragma once

#include "base/private_file.h"

// What a packer takes, besides a buffer as large as its largest input.
enum { ZSTD_PACKER_BYTES = 1 << 20 };

// For one thread at a time.
typedef struct ZstdPacker ZstdPacker;
ZstdPacker *zstd_packer_new(void);
void zstd_packer_free(ZstdPacker *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZstdPacker, zstd_packer_free)

// The frame, which lasts until the next call, with its size in place of the input's. NULL on error.
const void *zstd_pack(ZstdPacker *packer, const void *bytes, size_t *size, GError **error);

// As private_file_append, for the frame of these bytes.
bool zstd_append(PrivateFile *file, const void *bytes, size_t size, GError **error);
