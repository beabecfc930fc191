#include "commands/command.h"

const CommandGroup control_commands = {"On oopvm", (const Command *const[]){NULL}};
