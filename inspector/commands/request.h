// A command with its arguments and options, checked before anything is read.
#pragma once

#include "analysis/instances.h"
#include "commands/command.h"

// The options that every command takes. "format", "output" and "help" are for whoever shows the result.
extern const Option common_options[];

enum { DEFAULT_MAX_PAUSE_MS = 1000 };

struct Request {
    const Command *command;
    char *target;     // NULL if the command has none, or an Inspector is given already
    char **arguments; // ends with NULL
    unsigned argument_count;
    GHashTable *options; // name to value as typed, or "" for a flag

    // The rest is set by the caller.
    bool for_terminal; // a person reads it, so long lists may be cut
    // Takes each result but the last from a command that runs until it is cancelled. False ends that command.
    bool (*emit)(const Result *result, void *data);
    void *emit_data;
};

// `words` starts with the command's name; TARGET comes next if `with_target`. Errors are ERROR_USAGE. With --help,
// arguments are not counted.
Request *request_parse(char *const *words, bool with_target, GError **error);
// The same for one line, split as a shell would, without TARGET.
Request *request_parse_line(const char *line, GError **error);
void request_free(Request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Request, request_free)

Needs request_needs(const Request *request);

// NULL past the last.
const char *request_argument(const Request *request, unsigned index);

// One for each OptionKind.
bool request_has(const Request *request, const char *option);
const char *request_text(const Request *request, const char *option);
uint64_t request_number(const Request *request, const char *option, uint64_t absent);
Bounds request_range(const Request *request, const char *option);
unsigned request_choice(const Request *request, const char *option);  // its index; the first is the default
unsigned request_choices(const Request *request, const char *option); // a bit for each; the default is all
