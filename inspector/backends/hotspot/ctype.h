// The C++ types of the VM's exported fields.
#pragma once

#include "backends/hotspot/hotspot.h"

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

// The name of the field's C++ type; "" if the VM does not give it. The caller frees it.
char *field_type_name(Vm *vm, const SchemaField *field);

// What a type of that name holds. "" is read as a word.
CType ctype_of(const Vm *vm, const char *name);

// The width of an exported field, or 0 if the VM does not tell it.
uint64_t vm_field_bytes(Vm *vm, const SchemaField *field);

// Pointers to the SchemaFields of a type and its superclasses, by offset and with any statics last. NULL has none.
GPtrArray *type_fields(const Vm *vm, const SchemaType *type, bool with_statics);

// Appends the C string at the address in quotes, if it is printable. It leaves no fault.
void c_text_append(Vm *vm, Address text, GString *out);
