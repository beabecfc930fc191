// Lays a snapshot out: see docs/files.md.
#pragma once

#include "base/private_file.h"
#include "base/progress.h"
#include "export/snapshot/contents.h"

// Appends a whole snapshot of format 1 to the file, which may be a stream, without publishing it.
bool snapshot_write(Target *instant, const MemoryUse *use, const Contents *contents, bool zstd, PrivateFile *file,
                    Progress *progress, GError **error);

// For format 2: the headers, notes and parts of libraries, in whole pages, for memory that lies in a journal.
GString *snapshot_front(Target *instant, const MemoryUse *use, const Contents *contents);
