#include "commands/command.h"

extern const Command events_command, follow_command, control_command;

const CommandGroup control_commands = {
    "On oopvm", (const Command *const[]){&events_command, &follow_command, &control_command, NULL}};
