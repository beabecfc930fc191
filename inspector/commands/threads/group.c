#include "commands/command.h"

extern const Command threads_command, locks_command, codecache_command;

const CommandGroup thread_commands = {
    "Threads and code", (const Command *const[]){&threads_command, &locks_command, &codecache_command, NULL}};
