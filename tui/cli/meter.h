// Progress on standard error, for a command that takes long at a terminal.
#pragma once

#include "base/progress.h"

typedef struct Meter Meter;

// NULL, and nothing is shown, unless there is a progress and standard error is a terminal in the foreground.
Meter *meter_start(const Progress *progress);
// Wipes the line, if anything was shown.
void meter_stop(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_stop)
