// The object or class that a command is about.
#pragma once

#include "commands/request.h"

// Looks the request's OBJECT up in the running VM, as far as that takes neither a stop nor a walk of the heap, so that
// a typing error costs the target no copy. It must not be called within an attempt.
bool subject_check(Vm *vm, const Request *request, GError **error);
