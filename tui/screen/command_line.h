// The `:` prompt, and saving a view.
#pragma once

#include "screen/view.h"

void key_command(View *view, const KeyPress *key);
void key_save(View *view, const KeyPress *key);

// False for a command that writes a file or steers the target.
bool command_only_reads(char *const *words);
