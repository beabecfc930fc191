// What can follow in a command line that is being typed.
#pragma once

#include "commands/inspector.h"

// The words, sorted, that may replace the last word of `line`, which starts at `*word_start`. One that ends in '.' or
// '/' is only a beginning. It never stops the target.
GPtrArray *completions_find(Inspector *inspector, const char *line, size_t *word_start);
