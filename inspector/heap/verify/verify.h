// Checks the heap: every header, and that every reference and strong root points to the start of an object.
#pragma once

#include "heap/census.h"

typedef enum {
    FAULT_HEADER,    // no object starts where the one before it ends
    FAULT_MARK,      // no lock state explains the mark word
    FAULT_REFERENCE, // in an object
    FAULT_ROOT,
} FaultKind;

typedef struct {
    FaultKind kind;
    Address object; // that holds the slot; for FAULT_HEADER, the one before the damage, or 0
    Address slot;   // where the bad bits lie
    uint64_t value; // the mark word, or the address referred to
    const char *root_kind;
} Fault;

enum { MAX_FAULTS = 1 << 20 };

typedef struct {
    Census census;
    GArray *faults; // of Fault, by slot; the first MAX_FAULTS that were found
    uint64_t objects, references, roots;
    bool overflowed;  // there were more
    uint64_t excused; // suspects that may be damage, or memory that is not initialised yet: see uninitialised.h
    Address first_excused;
    // The collector leaves dead old objects that cannot be told from live ones, so references from old objects were
    // only checked to point into the heap.
    bool lenient;
    // The heap can only be traced. That reads the header at the end of every live reference, and reports damage in the
    // census, but counts no references and lists no faults.
    bool traced;
} Verdict;

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

// Verifies the heap within an attempt (see instant.h), into a zeroed verdict. In a running target only a fault that
// persists is reported.
bool heap_verify(Vm *vm, Verdict *verdict, GError **error);
