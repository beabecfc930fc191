// The full-screen interface.
#pragma once

#include "commands/inspector.h"
#include "screen/child.h"
#include "screen/terminal.h"

typedef struct {
    TerminalOptions terminal;
    int64_t interval_us;  // between two refreshes of a view, at the least
    Child *child;         // the program that we started, or NULL
    const Request *outer; // whose --max-pause and --scratch hold for every command
} ScreenOptions;

// Takes the inspector, which is attached; without one it starts with the list of processes. Returns when the user
// quits, or a signal says so (see terminal_end_signal).
bool screen_run(Inspector *inspector, const ScreenOptions *options, GError **error);
