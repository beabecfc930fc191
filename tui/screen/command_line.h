// The `:` prompt.
#pragma once

#include "screen/view.h"

void key_command(View *view, const KeyPress *key);

// Runs a command that has no view. If `done` is given, it gets the result, and an error goes to the status line.
void command_send(Screen *screen, const char *const *words, void (*done)(Screen *screen, const Document *result));

// False for a command that writes a file or steers the target.
bool command_only_reads(char *const *words);
