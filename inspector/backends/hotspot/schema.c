#include "backends/hotspot/schema.h"

#include <string.h>

enum { MAX_ENTRIES = 20000, MAX_NAME = 255, MAX_TYPE_DEPTH = 16 };

// The name that an entry's pointer leads to, after `prefix` if there is one; NULL at the end of the table.
static const char *name_read(Schema *schema, Reader *reader, Address pointer, GString *prefix) {
    Address name = read_address(reader, pointer);
    if (name)
        read_c_string_into(reader, name, MAX_NAME, prefix);
    const char *kept = name ? g_string_chunk_insert_len(schema->names, prefix->str, (gssize)prefix->len) : NULL;
    g_string_truncate(prefix, 0);
    return kept;
}

static void fields_load(Schema *schema, Reader *reader, const SchemaTables *tables, GString *name) {
    for (Address at = tables->fields.first; schema->fields->len < MAX_ENTRIES; at += tables->fields.stride) {
        read_c_string_into(reader, read_address(reader, at + tables->fields.type_name), MAX_NAME, name);
        g_string_append(name, "::");
        SchemaField field = {
            .name = name_read(schema, reader, at + tables->fields.field_name, name),
            .type_string = read_address(reader, at + tables->fields.type_string),
            .is_static = read_u32(reader, at + tables->fields.is_static) != 0,
        };
        if (!field.name)
            return;
        field.place = read_u64(reader, at + (field.is_static ? tables->fields.address : tables->fields.offset));
        g_array_append_val(schema->fields, field);
    }
}

static void types_load(Schema *schema, Reader *reader, const SchemaTables *tables, GString *name) {
    for (Address at = tables->types.first; schema->types->len < MAX_ENTRIES; at += tables->types.stride) {
        SchemaType type = {.name = name_read(schema, reader, at + tables->types.name, name)};
        if (!type.name)
            return;
        type.superclass = name_read(schema, reader, at + tables->types.superclass, name) ?: "";
        type.size = read_u64(reader, at + tables->types.size);
        g_array_append_val(schema->types, type);
    }
}

static void constants_load(Schema *schema, Reader *reader, const SchemaTables *tables, bool is_long, GString *name) {
    __auto_type table = &tables->constants[is_long];
    for (Address at = table->first; schema->constants->len < MAX_ENTRIES; at += table->stride) {
        SchemaConstant constant = {.name = name_read(schema, reader, at + table->name, name), .is_long = is_long};
        if (!constant.name)
            return;
        constant.value =
            is_long ? read_u64(reader, at + table->value) : (uint64_t)(int32_t)read_u32(reader, at + table->value);
        g_array_append_val(schema->constants, constant);
    }
}

GHashTable *entries_by_name(GArray *entries) {
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = entries->len; i-- > 0;) {
        char **entry = (char **)(entries->data + i * g_array_get_element_size(entries));
        g_hash_table_insert(table, *entry, entry);
    }
    return table;
}

Schema *schema_load(Reader *reader, const SchemaTables *tables, GError **error) {
    enum { USUAL_ENTRIES = 1024 };
    Schema *schema = g_new0(Schema, 1);
    schema->names = g_string_chunk_new((size_t)64 * 1024);
    schema->fields = g_array_sized_new(FALSE, FALSE, sizeof(SchemaField), USUAL_ENTRIES);
    schema->types = g_array_sized_new(FALSE, FALSE, sizeof(SchemaType), USUAL_ENTRIES);
    schema->constants = g_array_sized_new(FALSE, FALSE, sizeof(SchemaConstant), USUAL_ENTRIES);
    g_autoptr(GString) name = g_string_new(NULL);
    fields_load(schema, reader, tables, name);
    types_load(schema, reader, tables, name);
    constants_load(schema, reader, tables, false, name);
    constants_load(schema, reader, tables, true, name);
    schema->fields_by_name = entries_by_name(schema->fields);
    schema->types_by_name = entries_by_name(schema->types);
    schema->constants_by_name = entries_by_name(schema->constants);
    if (reader_check(reader, error))
        return schema;
    schema_free(schema);
    return NULL;
}

void schema_free(Schema *schema) {
    g_hash_table_unref(schema->fields_by_name);
    g_hash_table_unref(schema->types_by_name);
    g_hash_table_unref(schema->constants_by_name);
    g_array_unref(schema->fields);
    g_array_unref(schema->types);
    g_array_unref(schema->constants);
    g_string_chunk_free(schema->names);
    g_free(schema);
}

const SchemaType *schema_type(const Schema *schema, const char *name) {
    return g_hash_table_lookup(schema->types_by_name, name);
}

const SchemaConstant *schema_constant(const Schema *schema, const char *name) {
    return g_hash_table_lookup(schema->constants_by_name, name);
}

const SchemaField *schema_field(const Schema *schema, const char *name) {
    const SchemaField *field = g_hash_table_lookup(schema->fields_by_name, name);
    const char *member = strstr(name, "::");
    if (field || !member)
        return field;
    g_autofree char *owner = g_strndup(name, member - name);
    const SchemaType *type = schema_type(schema, owner);
    for (int depth = 0; type && !field && depth < MAX_TYPE_DEPTH; depth++) {
        g_autofree char *inherited = g_strconcat(type->superclass, member, NULL);
        field = g_hash_table_lookup(schema->fields_by_name, inherited);
        type = schema_type(schema, type->superclass);
    }
    return field;
}

static uint64_t lookup_one(const Schema *schema, const char *name) {
    static const char size_of[] = "sizeof ";
    static const char static_[] = "static ";
    if (g_str_has_prefix(name, size_of)) {
        const SchemaType *type = schema_type(schema, name + strlen(size_of));
        return type ? type->size : ABSENT;
    }
    const SchemaConstant *constant = schema_constant(schema, name);
    if (constant)
        return constant->value;
    bool is_static = g_str_has_prefix(name, static_);
    const SchemaField *field = schema_field(schema, name + (is_static ? strlen(static_) : 0));
    return field && field->is_static == is_static ? field->place : ABSENT;
}

uint64_t schema_lookup(const Schema *schema, const char *names) {
    g_auto(GStrv) choices = g_strsplit(names, "|", 0);
    uint64_t value = ABSENT;
    for (char **name = choices; *name && value == ABSENT; name++)
        value = lookup_one(schema, *name);
    return value;
}
