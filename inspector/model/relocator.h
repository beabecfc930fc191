// ZGC and Shenandoah move objects while the program runs, and leave references to their old places behind.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "model/oop.h"

// Each kind embeds this as the first member of its part (see vm_part).
struct Relocator {
    // As oop_resolve, for a word that is not 0.
    Address (*resolve)(Vm *vm, uint64_t word, OopHolder holder);
    // Optional: adds what makes stamps differ whenever a resolved address may have become void. It reads past every
    // cache, and after the rest of the stamp; any thread may call it. False if the target cannot be read.
    bool (*amend_stamp)(const Vm *vm, GcStamp *stamp);
    // Optional: the addresses that are set aside for the heap, where CollectedHeap does not have them.
    Span (*reserved)(Vm *vm);
};

// For an object that is due to move. Its bytes are good while the target stands still, and else may be gone any moment.
static inline Address relocation_pending(Vm *vm, Address object) {
    if (vm->target->running)
        reader_fault(vm->reader, "the collector keeps moving the objects that are being read");
    return object;
}
