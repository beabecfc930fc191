// Where a command's results go. A file takes only whole results: it replaces an older one once the first is written,
// and a later one that fails is cut off again.
#pragma once

#include "base/private_file.h"
#include "cli/meter.h"
#include "commands/inspector.h"
#include "render/render.h"

typedef struct {
    const char *path; // NULL for a standard stream
    bool appends;
    Format format;
    const Progress *progress; // optional: cancelling it ends a long listing
    FILE *file;
    PrivateFile *destination; // of `path`
    const char *last_command; // of the last result
    Meter *meter;             // optional: it is stopped before anything is written
    GError *error;
    WriteBehind write_behind;
    size_t unchecked_bytes;
} Output;

Output output_of_request(const Request *request, const Progress *progress);

// Optional: finds out before the command has run whether its file can be written. It fails as the next two do.
bool output_prepare(Output *output);

// Each returns false, and writes no more, after the first failure. The first fits Request.emit.
bool output_write_result(const Document *result, void *output);
bool output_write_text(Output *output, const char *text);

// Reports the first failure. A closed pipe on standard output is not a failure.
bool output_finish(Output *output, GError **error);

// Sends standard output to a file, for the commands of a script. Under `all_or_nothing` an older file stays until
// output_redirection_end is told that they all succeeded.
bool output_redirection_begin(const char *path, bool all_or_nothing, GError **error);
bool output_redirection_end(bool succeeded, GError **error);

// True once the reader of standard output has gone.
bool output_is_unread(void);

// Writes one line to standard error.
void notice_write(const char *message);
