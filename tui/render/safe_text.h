// Text from a target, made harmless to a terminal.
#pragma once

#include "commands/result.h"

// Appends the text with control characters, direction overrides and bytes that are no UTF-8 spelled as escapes.
// Returns the columns that it takes.
size_t safe_append(GString *out, const char *text, size_t length);

// The same for a cell, which is empty if null. `flags` are its column's.
size_t cell_append(GString *out, Cell cell, unsigned flags);
