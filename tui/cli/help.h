// Help, made from the command table.
#pragma once

#include "commands/command.h"

// Each appends lines that end in a newline.
void help_append_commands(GString *out);
void help_append_command(GString *out, const Command *command, bool with_target);
