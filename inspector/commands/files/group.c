#include "commands/command.h"

const CommandGroup file_commands = {"Files", (const Command *const[]){NULL}};
