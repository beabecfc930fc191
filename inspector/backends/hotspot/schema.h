// The VM's description of its own C++ types: gHotSpotVMStructs and its siblings.
#pragma once

#include "target/reader.h"

// Where the four tables are, and where an entry keeps each of its parts.
typedef struct {
    struct {
        Address first;
        uint64_t stride, type_name, field_name, type_string, is_static, offset, address;
    } fields;
    struct {
        Address first;
        uint64_t stride, name, superclass, size;
    } types;
    struct {
        Address first;
        uint64_t stride, name, value;
    } constants[2]; // int, then long
} SchemaTables;

typedef struct {
    const char *name;    // "Klass::_name"
    Address type_string; // the field's C++ type, as a C string in the target; may be 0
    bool is_static;
    uint64_t place; // the offset, or a static's address
} SchemaField;

typedef struct {
    const char *name;
    const char *superclass; // "" for none
    uint64_t size;
} SchemaType;

typedef struct {
    const char *name;
    bool is_long;
    uint64_t value; // an int is sign-extended
} SchemaConstant;

typedef struct {
    GArray *fields, *types, *constants; // in the VM's order
    GHashTable *fields_by_name, *types_by_name, *constants_by_name;
    GStringChunk *names;
} Schema;

// From a name to the first entry that has it. Each entry starts with its name, and the array must not change.
GHashTable *entries_by_name(GArray *entries);

Schema *schema_load(Reader *reader, const SchemaTables *tables, GError **error);
void schema_free(Schema *schema);

// Each gives NULL for what is not exported. A field is also found through a type that inherits it.
const SchemaField *schema_field(const Schema *schema, const char *name);
const SchemaType *schema_type(const Schema *schema, const char *name);
const SchemaConstant *schema_constant(const Schema *schema, const char *name);

#define ABSENT UINT64_MAX

// Looks up something optional; anything that a decoder needs goes into a Binding, which also explains `names`. Here
// they are constants, fields, "static FIELD" or "sizeof TYPE". Gives the first that is exported, else ABSENT.
uint64_t schema_lookup(const Schema *schema, const char *names);
