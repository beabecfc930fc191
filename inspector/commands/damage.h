// The warnings that a result needs when its target is a core that was cut off or altered, or is in a collection.
#pragma once

#include "commands/inspector.h"

// Marks a call's result as partial if the target is damaged, and names any file that a core refers to and that is
// missing.
void damage_report(Call *call);

// For a call that has failed. True if damage explains that: the result then says so, and has at most what
// Command.salvage gives. Else the error stands, and names the missing file or the damage.
bool damage_explains_failure(Call *call, GError **failure);
