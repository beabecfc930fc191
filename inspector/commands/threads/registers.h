// The threads of a core that has lost the JVM's own data, from the registers in its notes.
#pragma once

#include "commands/inspector.h"

// Fits Command.salvage.
void registers_show(Call *call);
