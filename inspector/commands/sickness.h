// What a result must say when its target was read in the middle of a collection, had threads that could not be stopped,
// or was throttled meanwhile.
#pragma once

#include "commands/inspector.h"

// Call it before a command runs.
void sickness_forget(Call *call);

// A sentence without its full stop if the command has read a collection that was half done, else NULL. The caller frees
// it.
char *collection_describe(const Inspector *inspector);

// Adds what there is to say. To find where the VM thread stands it may stop the target for what is left of the pause.
void sickness_note(Call *call, unsigned pause_left_ms);
