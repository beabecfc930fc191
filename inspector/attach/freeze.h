// Stop, copy, resume: one instant of a live VM, to be read at leisure.
#pragma once

#include "model/vm.h"
#include "target/copy/plan.h"

typedef struct {
    unsigned max_pause_ms; // for all stops together
    const char *scratch;   // as for bulk_resize
} FreezeOptions;

typedef struct {
    double pause_ms; // beyond what stopping and resuming cost
    uint64_t bytes;
    uint64_t file_bytes; // of libraries and the VM's own files, which it shows as well
    bool spills;         // memory has no room for it
} FreezeCost;

// A VM on a copy of the running one's target, which must stay open. Free both with frozen_vm_free. It must not be
// called within an attempt (see model/instant.h).
Vm *vm_freeze(Vm *vm, const FreezeOptions *options, GError **error);
void frozen_vm_free(Vm *frozen);

FreezeCost freeze_estimate(Vm *vm);

// Fills a zeroed `use`. Where the collector's layout is unknown or damaged, the whole heap counts as ordinary memory.
void memory_use_read(Vm *vm, MemoryUse *use);
