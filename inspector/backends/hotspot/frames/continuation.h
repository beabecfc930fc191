// Carriers that are moving a virtual thread's frames between their stack and a StackChunk.
#pragma once

#include "backends/hotspot/frames/frames.h"

// If the thread is in the middle of a freeze or a thaw, appends its physical frames and returns true. Each of the
// virtual thread's frames is then either among them or in what its chunks say that they hold, and never in both.
bool walk_freeze_or_thaw(const Walk *walk, const Captured *thread, GArray *frames);
