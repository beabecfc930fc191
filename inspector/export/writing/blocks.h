// Makes a file's blocks on all processors, compresses each by itself if asked, and writes them in order.
#pragma once

#include "base/private_file.h"
#include "base/progress.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} BlockBytes;

typedef struct {
    const char *activity; // for the Progress
    size_t count;
    size_t largest; // no block has more bytes, nor takes more memory while it is made
    // Gives a block, which is not empty and may lie in `buffer`; on error its bytes are NULL. Several threads call it
    // at once.
    BlockBytes (*make)(void *data, size_t index, uint8_t *buffer, GError **error);
    // Optional: is told of each block that is in the file, in order and by one thread at a time.
    void (*written)(void *data, size_t index);
    void *data;
    const char *gzip_comment; // for the first member; NULL for a file that is not gzipped
    bool zstd;
} BlockSource;

bool blocks_write(const BlockSource *source, PrivateFile *file, Progress *progress, GError **error);
