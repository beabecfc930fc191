#include "commands/command.h"

extern const Command histo_command, objects_command, inspect_command, peek_command, layout_command, mark_command,
    ages_command, heapmap_command;

const CommandGroup object_commands = {
    "Objects", (const Command *const[]){&histo_command, &objects_command, &inspect_command, &peek_command,
                                        &layout_command, &mark_command, &ages_command, &heapmap_command, NULL}};
