// Lines for people that quote a class file, whose texts may hold NULs.
#pragma once

#include "commands/result.h"

// Makes the text a C string, with NULs spelled as the renderer spells other controls, and returns that.
const char *nuls_escape(GString *text);

// Adds a line, which may hold NULs, to the heading, and empties it.
void prose_add(Result *result, GString *line);
