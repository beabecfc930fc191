#include "commands/command.h"

const CommandGroup metadata_commands = {"Metadata", (const Command *const[]){NULL}};
