// Rebuilds class files from what the VM keeps of its classes.
#pragma once

#include "export/classfile/hierarchy.h"

// The class as it is now, without what the VM has added to it. The caller proves that it did not change meanwhile (see
// backends/hotspot/metadata/class_proof.h), and discards it after a fault.
GByteArray *classfile_build(Vm *vm, const Klass *klass, Hierarchy *hierarchy);
