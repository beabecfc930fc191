// Writes a copy, a core or a snapshot as a snapshot: see docs/files.md.
#pragma once

#include "base/private_file.h"
#include "base/progress.h"
#include "target/copy/plan.h"

// Appends the whole snapshot to the file, which may be a stream, without publishing it.
bool snapshot_write(Target *instant, const MemoryUse *use, PrivateFile *file, Progress *progress, GError **error);
