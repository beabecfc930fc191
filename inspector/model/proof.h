// What an attempt (see instant.h) has read decides what must be proven of it. Class metadata survives a young
// collection. The heap does not, so each read of it is counted, and needs a later look that finds the stamp unchanged.
//
// Only the model, the backends and the analyses include this: a command has no way to weaken the proof.
#pragma once

#include "model/vm.h"

// The state of the proof at some point of an attempt.
typedef struct {
    bool has_addresses; // the attempt has read the heap, and may still use addresses from there
    bool is_unproven;   // the stamp has not been checked since the last such read
} ProofState;

Proof *proof_new(void);
ProofState proof_state(const Vm *vm);

// The Vm's reader counts its reads within the heap, and those that give a reference. This counts any other read that
// a collection would outdate, such as one of a region's top.
void proof_count_read(Vm *vm);

// Returns to an earlier state, for a caller that keeps nothing of what it has read since.
void proof_discard(Vm *vm, ProofState earlier);

// Moves the attempt on to the end of the young collections that have happened since its stamp, and discards as above.
// Cached pages are then void; Klasses stay good. False if any other collection happened, or the target is not running.
bool instant_advance(Vm *vm, ProofState earlier);
