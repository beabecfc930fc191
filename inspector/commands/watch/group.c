#include "commands/command.h"

extern const Command watch_command;

const CommandGroup watch_commands = {"Over time", (const Command *const[]){&watch_command, NULL}};
