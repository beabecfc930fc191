// The mapped files in which a VM keeps its own data. Their names are the user's choice, so the VM is asked.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "target/copy/plan.h"

// Where the classes of the CDS archives or the AOT cache lie; empty if there are none, or the VM does not say.
Span class_archives_span(Vm *vm);

// Each of these functions uses the mappings that the target has loaded, and returns paths that the mappings own.

// The paths of the CDS archives or the AOT cache, ending with NULL. The caller frees the array alone.
const char **class_archives_find(Vm *vm);

// The path of the file with the performance counters; NULL if they are in anonymous memory, or there are none.
const char *counters_file_find(Vm *vm);

// As HeapOps.own_files_find.
void own_files_find(Vm *vm, MemoryUse *use);
