// The interned strings: those in the VM's string table, and those that a CDS archive brought along.
#pragma once

#include "model/oop.h"

typedef struct {
    Address address;
    bool shared; // from the archive
} InternedString;

// Each InternedString, by address. NULL, with ERROR_UNSUPPORTED, if the table cannot be found.
GArray *interned_strings_read(Vm *vm, GError **error);

// 1 if the object is the one that String.intern returns for its text, 0 if it is not, and -1 if that cannot be told.
int string_is_interned(Vm *vm, Address string);
