// The VM's -XX flags.
#pragma once

#include "backends/hotspot/hotspot.h"

typedef struct {
    const char *name;
    const char *type; // the C++ type: "bool", "size_t", "ccstr"...
    Address value;    // where the value is
    Address entry;    // the VM's JVMFlag
} Flag;

// Fills hotspot(vm)->flags with the flags that this build has.
bool flags_load(Vm *vm, GError **error);

// The value of a boolean or integer flag, sign-extended if its type is signed.
uint64_t flag_read_number(Vm *vm, const Flag *flag);
// For a flag that selects a part of the VM, such as a collector, which a VM without the flag lacks. Any other flag that
// a decoder depends on goes into a Binding.
bool flag_is_on(Vm *vm, const char *name);
// The value of a string flag, or NULL if it is unset. The caller frees it.
char *flag_read_text(Vm *vm, const Flag *flag);
const Flag *flag_find(const Vm *vm, const char *name);

// Who set the value: "default", "command line", "ergonomic"...
const char *flag_origin(Vm *vm, const Flag *flag);
