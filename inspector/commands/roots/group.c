#include "commands/command.h"

extern const Command handles_command;

const CommandGroup root_commands = {"Roots", (const Command *const[]){&handles_command, NULL}};
