// The lines of a script, as any editor saves them.
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct {
    char *name;
    unsigned line_number; // of the line that was read last, from 1

    FILE *file; // the rest is private
    char *converted;
    unsigned lines_ended;
    bool after_return;
} Source;

// "-" is standard input, which is read no further than is needed, so that a program can wait for each answer.
Source *source_open(const char *path, GError **error);
void source_close(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

// The next line, joined with those that a final backslash continues. The caller frees it. NULL at the end, and on
// error.
char *source_read_line(Source *source, GError **error);
