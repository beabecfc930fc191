// Where to search for the static variables that HotSpot does not export.
#pragma once

#include "model/vm.h"

// libjvm's writable data and bss; empty if it cannot be found.
Span libjvm_data(Vm *vm);
