#include "commands/command.h"

const CommandGroup memory_commands = {"Raw memory", (const Command *const[]){NULL}};
