#include "commands/name_pattern.h"

#include <fnmatch.h>
#include <string.h>

bool name_matches(const char *typed, const char *name) {
    return !typed || (strpbrk(typed, "*?") && fnmatch(typed, name, FNM_CASEFOLD) == 0) || strcasestr(name, typed);
}
