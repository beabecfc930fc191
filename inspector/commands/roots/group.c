#include "commands/command.h"

const CommandGroup root_commands = {"Roots", (const Command *const[]){NULL}};
