// The NAME argument of the commands that list named things.
#pragma once

#include <stdbool.h>

// True if the name holds what was typed or, if that is a glob, matches it; in either case of letters. NULL matches all.
bool name_matches(const char *typed, const char *name);
