// Proves that classes stayed as they were while they were read. A redefinition is no collection, and concurrent
// collectors unload classes outside their pauses, so an attempt's stamp shows neither.
#pragma once

#include "model/klass.h"

// Leaves a fault if one of the Klasses has been unloaded. It drops the reader's pages.
void klasses_check_loaded(Vm *vm, const GPtrArray *klasses);

typedef struct ClassProof ClassProof;

// Call it before reading the classes' pools, methods or attributes. It drops the reader's pages.
ClassProof *class_proof_begin(Vm *vm, GPtrArray *klasses);
// Leaves a fault if one has been unloaded, redefined or linked since. It drops the reader's pages.
void class_proof_check(const ClassProof *proof);
void class_proof_free(ClassProof *proof);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassProof, class_proof_free)
