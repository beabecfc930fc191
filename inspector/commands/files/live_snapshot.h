// Writes a snapshot of a live process by a capture, and so in format 2: see docs/files.md.
#pragma once

#include "attach/freeze.h"
#include "base/private_file.h"

typedef struct {
    uint64_t heap_bytes, buffer_bytes;
    unsigned passes;
    GError *flaw; // why not all of it can be read back; the caller frees it
} SnapshotSummary;

// Appends the whole snapshot to the file, without publishing it.
bool live_snapshot_write(Vm *vm, const FreezeOptions *options, bool zstd, PrivateFile *file, SnapshotSummary *summary,
                         GError **error);
