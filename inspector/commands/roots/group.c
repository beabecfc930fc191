#include "commands/command.h"

extern const Command handles_command, roots_command;

const CommandGroup root_commands = {"Roots", (const Command *const[]){&handles_command, &roots_command, NULL}};
