// One line of a script or a prompt, split into words. A shell's rules would not do: Java's names are full of $, # and
// angle brackets.
#pragma once

#include "base/error.h"

typedef struct {
    char **words; // ends with NULL; none for a blank line or a comment
    char *output; // the file after > or >>, or NULL
    bool appends;
} Line;

// Fills a zeroed line. `arguments`, which ends with NULL or is NULL, stands for $1, $2... Errors are ERROR_USAGE.
bool line_split(const char *text, char *const *arguments, Line *line, GError **error);
void line_clear(Line *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)
