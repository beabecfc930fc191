// What a result must say when its target is a core that was cut off, or taken in the middle of a collection.
#pragma once

#include "commands/inspector.h"

// Marks a call's result as partial if the target is damaged, and names a file that a core needed in vain.
void damage_note(Call *call);

// For a call that has failed. True if damage explains that: the result is then empty and says so. Else the error
// stands, in better words if a file was missing.
bool damage_excuses(Call *call, GError **failure);
