// The value of one of the VM's exported fields.
#pragma once

#include "commands/memory/locator.h"

typedef enum {
    CTYPE_STRUCT,
    CTYPE_BOOLEAN,
    CTYPE_SIGNED,
    CTYPE_UNSIGNED,
    CTYPE_REAL,
    CTYPE_TEXT,
    CTYPE_SYMBOL,
    CTYPE_WORD
} CTypeKind;

typedef struct {
    CTypeKind kind;
    uint64_t bytes; // 0 if the VM does not say
} CType;

// What a C++ type, as the tables spell it, holds. "" is a field whose type the VM does not give: it is read as a word.
CType ctype_of(const Schema *schema, const char *spelling);

// Null for a struct, and for memory that cannot be read. With a locator it appends what a pointer leads to.
Cell ctype_cell(Document *result, Vm *vm, CType type, Address address, Locator *locator, GString *meaning);
