#include "model/proof.h"

// Each is a value of the reader's count of heap reads.
struct Proof {
    uint64_t proven, discarded;
};

Proof *proof_new(void) {
    return g_new0(Proof, 1);
}

ProofState proof_state(const Vm *vm) {
    uint64_t reads = reader_watched_reads(vm->reader);
    return (ProofState){reads != vm->instant.proof->discarded, reads != vm->instant.proof->proven};
}

void proof_count_read(Vm *vm) {
    reader_note_reference(vm->reader);
}

void proof_discard(Vm *vm, ProofState earlier) {
    if (!earlier.has_addresses)
        vm->instant.proof->discarded = reader_watched_reads(vm->reader);
    if (!earlier.is_unproven)
        vm->instant.proof->proven = reader_watched_reads(vm->reader);
}

bool instant_holds(Vm *vm) {
    GcStamp now;
    const GcStamp *then = &vm->instant.stamp;
    return vm->backend->read_stamp(vm, &now) && now.in_pause == then->in_pause &&
           now.collections == then->collections && stamps_share_classes(then, &now);
}

bool instant_prove(Vm *vm) {
    if (!instant_holds(vm))
        return false;
    vm->instant.proof->proven = reader_watched_reads(vm->reader);
    return true;
}
