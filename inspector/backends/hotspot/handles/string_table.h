// The interned strings: those in the VM's string table, and those that a CDS archive brought along.
#pragma once

#include "model/oop.h"

typedef struct {
    Address address;
    bool shared; // from the archive
} InternedString;

// Each InternedString, by address. NULL, with ERROR_UNSUPPORTED, if the table cannot be found.
GArray *interned_strings_read(Vm *vm, GError **error);
