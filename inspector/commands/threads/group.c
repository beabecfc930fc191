#include "commands/command.h"

const CommandGroup thread_commands = {"Threads", (const Command *const[]){NULL}};
