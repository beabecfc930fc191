#include "commands/command.h"

extern const Command ps_command, heap_command, memory_command, regions_command, flags_command, props_command,
    counters_command;

const CommandGroup process_commands = {"Process", (const Command *const[]){&ps_command, &heap_command, &memory_command,
                                                                           &regions_command, &flags_command,
                                                                           &props_command, &counters_command, NULL}};
