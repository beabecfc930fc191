// An oopvm process, read through the shared memory in which it keeps everything. That takes no right to trace it, and
// the last state stays readable after it has exited.
#pragma once

#include "target/oopvm_socket.h"
#include "target/target.h"

// The mapping of the segment among the target's loaded mappings, or NULL.
const Mapping *segment_mapping(const Target *target);

// Takes a process that has such a mapping.
Target *segment_open(Target *process, GError **error);

// The live header, or NULL if the target is anything but a live segment.
const struct oopvm_segment *segment_header(const Target *target);

// The live segment's one connection for pauses, breakpoints and follows, which last until the target is closed.
OopvmSocket *segment_control(Target *target, GError **error);

// Fails for a header of another format version, or one that is not yet complete.
bool segment_header_check(const struct oopvm_segment *header, const char *target_name, GError **error);
