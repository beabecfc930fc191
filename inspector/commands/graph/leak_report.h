// The text of `leaks`, for someone who has to act on it at once.
#pragma once

#include "analysis/leaks/holder_phrase.h"
#include "commands/document/document.h"

typedef struct {
    Document *result;
    Graph *graph;
    const char *target; // as a suggested command needs it; NULL in a shell
} Report;

// Adds the lines on the heap as a whole. `explained` is what the suspects retain.
void report_overview(const Report *report, guint suspects, uint64_t explained, bool stands_out);

// Adds the lines on one suspect. `path` is its OBJECT argument, or NULL.
void report_suspect(const Report *report, const Suspect *suspect, guint number, const char *path);
