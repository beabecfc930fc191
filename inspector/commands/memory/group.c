#include "commands/command.h"

extern const Command mem_command, whatis_command, vmstruct_command, pmap_command, verify_command;

const CommandGroup memory_commands = {
    "Raw memory",
    (const Command *const[]){&mem_command, &whatis_command, &vmstruct_command, &pmap_command, &verify_command, NULL}};
