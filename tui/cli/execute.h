// Runs one command for someone at a prompt or in a script, and writes its result.
#pragma once

#include "commands/inspector.h"

typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_PARTIAL } Status;

// Writes to --output or standard output. `inspector` is NULL on the command line, where the request names the target.
// Sets the error for STATUS_FAILED and STATUS_USAGE.
Status request_execute(Inspector *inspector, const Request *request, GError **error);

// Writes the error to standard error as one line, and returns the status that goes with it.
Status error_report(const GError *error);
