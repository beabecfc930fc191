// Works out a method's StackMapTable from its code.
#pragma once

#include "backends/hotspot/typeflow/type_flow.h"
#include "export/classfile/constants.h"
#include "export/classfile/hierarchy.h"

// The attribute's content. NULL if the method needs none, or if its code is such that no verifier would pass it. Code
// that cannot be reached has no types to infer, and is overwritten with nops and an athrow. The
// caller leaves the descriptor and the pool of `body` unset.
GByteArray *stack_map_infer(MethodBody body, Constants *constants, Hierarchy *hierarchy);
