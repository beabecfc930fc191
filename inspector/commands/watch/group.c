#include "commands/command.h"

const CommandGroup watch_commands = {"Over time", (const Command *const[]){NULL}};
