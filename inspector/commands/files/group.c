#include "commands/command.h"

extern const Command snapshot_command, dump_command;

const CommandGroup file_commands = {"Files", (const Command *const[]){&snapshot_command, &dump_command, NULL}};
