#include "commands/command.h"

const CommandGroup graph_commands = {"Graph", (const Command *const[]){NULL}};
