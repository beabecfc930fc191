// Asks a VM which of its memory is in use.
#pragma once

#include "model/vm.h"
#include "target/copy/plan.h"

// Fills a zeroed `use`. Where the collector's layout is unknown or damaged, the whole heap counts as ordinary memory.
void memory_use_read(Vm *vm, MemoryUse *use);
