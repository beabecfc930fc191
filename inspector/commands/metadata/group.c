#include "commands/command.h"

extern const Command classes_command, class_command, pool_command, code_command, loaders_command, dumpclass_command,
    strings_command;

const CommandGroup metadata_commands = {
    "Metadata", (const Command *const[]){&classes_command, &class_command, &pool_command, &code_command,
                                         &loaders_command, &dumpclass_command, &strings_command, NULL}};
