// An open target, on which commands run. One thread at a time may use it; any may watch and cancel its progress.
#pragma once

#include "commands/request.h"

struct Inspector {
    char *typed; // the TARGET argument
    Target *target;
    Vm *vm; // see inspector_attach
    Progress progress;
};

Inspector *inspector_open(const char *target, GError **error);
void inspector_close(Inspector *inspector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inspector, inspector_close)

// The VM, attached on first use. After ERROR_STARTING it may be called again.
Vm *inspector_attach(Inspector *inspector, GError **error);

// Runs the request, and sorts and limits the rows. `inspector` may be NULL for a request that needs no target.
Result *inspector_run(Inspector *inspector, const Request *request, GError **error);

// For a command that NEEDS_TARGET: attaches, and runs `attempt` until it has read consistently.
bool call_read(Call *call, ReadMode mode, CommandFunction *attempt, GError **error);
