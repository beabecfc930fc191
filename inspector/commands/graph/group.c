#include "commands/command.h"

extern const Command refs_command, path_command, retained_command, leaks_command, diff_command, waste_command,
    sql_command;

const CommandGroup graph_commands = {"Graph", (const Command *const[]){&refs_command, &path_command, &retained_command,
                                                                       &leaks_command, &diff_command, &waste_command,
                                                                       &sql_command, NULL}};
