#include "commands/command.h"

extern const Command classes_command, class_command, pool_command, code_command, loaders_command;

const CommandGroup metadata_commands = {
    "Metadata",
    (const Command *const[]){&classes_command, &class_command, &pool_command, &code_command, &loaders_command, NULL}};
