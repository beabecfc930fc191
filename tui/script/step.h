// Lines of a script or a prompt, checked and ready to run.
#pragma once

#include "cli/execute.h"
#include "script/source.h"

typedef struct {
    Inspector *inspector;
    const Request *options; // those of `shell` or `batch`, which each command inherits
    bool ended;             // by `quit`
} Session;

// The words that only a script or a prompt knows. It ends with NULL.
extern const char *const step_words[];

// An empty list of steps.
GPtrArray *steps_new(void);

// Appends the steps of one line, whose $1... are `arguments`: none for a comment, and all of a file's for `source`.
bool steps_parse_line(GPtrArray *steps, const char *text, char *const *arguments, GError **error);
// The same for the source's next line, naming that line in errors. False at its end too.
bool steps_parse_next(GPtrArray *steps, Source *source, char *const *arguments, GError **error);
// The same for a whole file.
bool steps_parse_file(GPtrArray *steps, const char *path, char *const *arguments, GError **error);

// Runs the steps until one fails or ends the session. STATUS_PARTIAL does not stop them.
Status steps_run(Session *session, const GPtrArray *steps, GError **error);
