// ZGC and Shenandoah move objects while the program runs, and leave references to their old places behind.
#pragma once

#include "model/forwarding.h"
#include "model/oop.h"

// Each kind embeds this as the first member of its part.
struct Relocator {
    // As oop_resolve, for a word that is not 0.
    Address (*resolve)(Vm *vm, uint64_t word, OopHolder holder);
    // Optional: adds what makes stamps differ whenever a resolved address may have become void. It reads past every
    // cache, and after the rest of the stamp; any thread may call it. False if the target cannot be read.
    bool (*amend_stamp)(const Vm *vm, GcStamp *stamp);
    Ageing ageing;
    // Only for a collector with coloured pointers. Any other leaves forwarding pointers in its moving regions.
    PointerColours (*colours)(Vm *vm);
    ForwardingTable (*table_read)(Vm *vm, unsigned generation, uint64_t offset); // it leaves no fault
    GArray *(*mapped_spans)(Vm *vm); // the parts of the heap's view that are set aside or mapped, as Spans in order
};

// Returns the address of an object that is due to move. Its bytes are valid while the target is stopped, and otherwise
// may be gone at any moment.
static inline Address relocation_pending(Vm *vm, Address object) {
    if (vm->target->running)
        reader_fault(vm->reader, "the collector keeps moving the objects that are being read");
    return object;
}
