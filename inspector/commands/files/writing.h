// What the commands that write one instant into a file have in common. They take FILE, and --force.
#pragma once

#include "commands/inspector.h"

// Fits Command.needs_of.
Needs file_command_needs(const Request *request);

// Runs `write` on one instant, with a PrivateFile for Call.data, and publishes that. All checks come before the target
// is stopped, including that for a disk that has no space for `least_bytes`, which may be NULL. If there is a
// `write_live`, a live process goes to that, and is not copied.
bool file_command_run(Call *call, uint64_t (*least_bytes)(Vm *vm), CommandFunction *write, CommandFunction *write_live,
                      GError **error);

// For `write`: true if its instant is a copy that was taken for this file alone, unlike a core or that of a batch.
bool file_command_owns_copy(const Call *call);
