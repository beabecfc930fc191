// The commands of the JDK's clhsdb, with its forms of arguments, in terms of ours.
#pragma once

#include "base/error.h"

typedef struct {
    const char *name; // NULL after the last
    // What follows the name: capitals stand for $1, $2..., [-l] may be there and changes nothing, the rest is literal.
    const char *form;
    // Our command. After " || " comes one to try if it fails.
    const char *meaning;
} ClhsdbAlias;

extern const ClhsdbAlias clhsdb_aliases[];

// The name of the first oopscope command that this clhsdb command translates to, or NULL. The caller frees it.
char *clhsdb_command_name(const char *name);

// For the words of a request (see request_parse), those of each command to try in turn, as GStrvs. It is empty if the
// words are not clhsdb's, and NULL on error.
GPtrArray *clhsdb_translate(char *const *words, bool with_target, GError **error);
