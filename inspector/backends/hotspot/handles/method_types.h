// When the VM links a call with a MethodType made of the JDK's own classes, it keeps that object for good.
#pragma once

#include "backends/hotspot/hotspot.h"

// Appends a VmSlot for each. From JDK 16 on there are none, since those references lie in an OopStorage.
void vm_slots_of_method_types(Vm *vm, GArray *slots);
