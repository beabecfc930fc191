// Oop maps: where a frame of compiled code or of a stub holds references, and which registers it has saved.
#pragma once

#include "backends/hotspot/code/debug_info.h"

typedef struct {
    Location location;
    int saved_register; // the caller's register that is kept there; -1 for a reference of the frame's own
} OopMapEntry;

// The OopMapEntries for a frame that is at `pc`; NULL if the code has no map there.
GArray *code_oop_map(CodeCache *cache, const CodeBlob *blob, Address pc);
