// What a command says when memory is short: how much it needs, and the command line that will work.
#pragma once

#include "base/budget.h"
#include "commands/inspector.h"

// Replaces the failure, which may be unset, if the budget was exhausted or a Bulk was refused. Returns whether it was.
bool shortage_explain(const Inspector *inspector, const Request *request, Shortage shortage, GError **failure);
