// Makes a file's blocks on all processors, gzips each as a member of its own if asked, and writes them in order.
#pragma once

#include "base/private_file.h"
#include "base/progress.h"

typedef struct {
    size_t count;
    size_t largest; // no block has more bytes, nor takes more room while it is made
    // Returns the block's size. Several threads call it at once.
    size_t (*fill)(const void *data, size_t index, uint8_t *into);
    const void *data;
} BlockSource;

bool blocks_write(const BlockSource *source, bool gzip, PrivateFile *file, Progress *progress, GError **error);
