// Writes a copy, a core or a snapshot as a snapshot: see docs/files.md.
#pragma once

#include "base/private_file.h"
#include "base/progress.h"
#include "export/snapshot/contents.h"

// Appends the whole snapshot to the file, which may be a stream, without publishing it. `spends_copy` says
// that the target is a copy whose heap nobody reads afterwards: see spent.h.
bool snapshot_write(Target *instant, const MemoryUse *use, const Contents *contents, bool spends_copy,
                    PrivateFile *file, Progress *progress, GError **error);
