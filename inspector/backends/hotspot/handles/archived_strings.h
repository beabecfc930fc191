// The interned strings of a CDS archive, which HotSpot lists in a table that it does not export.
#pragma once

#include "model/oop.h"

// The Address of each. It is empty where the VM uses no archived strings.
GArray *shared_strings_read(Vm *vm);
