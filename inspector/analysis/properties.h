// The system properties.
#pragma once

#include "model/vm.h"

typedef void PropertyVisit(const GString *name, const GString *value, void *data);

// Visits each once, in no order, with the value that System.getProperty would give.
bool properties_visit(Vm *vm, PropertyVisit *visit, void *data, GError **error);
