// Where a command's results go.
#pragma once

#include "cli/meter.h"
#include "commands/inspector.h"
#include "render/render.h"

typedef struct {
    const char *path; // NULL for a standard stream
    bool appends;
    Format format;
    const Progress *progress; // optional: cancelling it ends a long listing
    FILE *file;               // opened with the first text, so that a command that fails leaves an older file whole
    const char *last_command; // of the last result
    Meter *meter;             // optional: it is stopped before anything is written
    GError *error;
} Output;

Output output_of_request(const Request *request, const Progress *progress);

// Each returns false, and writes no more, after the first failure. The first fits Request.emit.
bool output_write_result(const Result *result, void *output);
bool output_write_text(Output *output, const char *text);

// Reports the first failure. That the reader of standard output has gone is none.
bool output_finish(Output *output, GError **error);

// True once the reader of standard output has gone.
bool output_is_unread(void);

// Writes one line to standard error.
void notice_write(const char *message);
