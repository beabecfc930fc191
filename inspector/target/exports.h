// The symbols that a loaded ELF object exports, looked up in the target's memory. That needs no file, so it also works
// when the file is stripped, replaced, or in another mount namespace.
#pragma once

#include "target/reader.h"

typedef struct {
    Reader *reader;
    Address bias; // added to the addresses in the file
    Address symbols, names, gnu_hash, sysv_hash;
} Exports;

// `header` is where the object's first byte is mapped.
bool exports_open(Exports *exports, Reader *reader, Address header, GError **error);

// The symbol's address, or 0.
Address exports_find(const Exports *exports, const char *name);
