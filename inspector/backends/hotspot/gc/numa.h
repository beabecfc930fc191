// Under -XX:+UseNUMA the Parallel collector divides eden into a space for each node, each with a top of its own.
#pragma once

#include "backends/hotspot/hotspot.h"

// The Address of each node's MutableSpace.
GArray *numa_spaces_list(Vm *vm, Address eden);
