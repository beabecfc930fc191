// An oopvm process, read through the shared memory in which it keeps everything. That takes no right to trace it, and
// the last state stays readable after it has exited.
#pragma once

#include "target/target.h"

#include <oopvm_segment.h>

// The mapping of the segment among the target's loaded mappings, or NULL.
const Mapping *segment_mapping(const Target *target);

// Takes a process that has such a mapping.
Target *segment_open(Target *process, GError **error);

// The live header, or NULL if the target is anything but a live segment.
const struct oopvm_segment *segment_header(const Target *target);

// Fails for a header of another format version, or one that is not yet complete.
bool segment_header_check(const struct oopvm_segment *header, const char *target_name, GError **error);
