#include "backends/hotspot/ctype.h"

// gHotSpotVMTypes (runtime/vmStructs.cpp) gives a type's size, but does not say whether it is a real, a text or a
// pointer. oopvm's table leaves out the types of C itself. markOop became markWord in JDK 14.
static const struct {
    const char *name;
    CType type;
} plain_types[] = {
    {"", {CTYPE_WORD, 0}},
    {"bool", {CTYPE_BOOLEAN, 1}},
    {"jboolean", {CTYPE_BOOLEAN, 1}},
    {"double", {CTYPE_REAL, 8}},
    {"jdouble", {CTYPE_REAL, 8}},
    {"float", {CTYPE_REAL, 4}},
    {"jfloat", {CTYPE_REAL, 4}},
    {"char*", {CTYPE_TEXT, 8}},
    {"Symbol*", {CTYPE_SYMBOL, 8}},
    {"address", {CTYPE_WORD, 8}},
    {"oop", {CTYPE_WORD, 8}},
    {"OopHandle", {CTYPE_WORD, 8}},
    {"markWord", {CTYPE_WORD, 8}},
    {"markOop", {CTYPE_WORD, 8}},
    {"objArrayOop", {CTYPE_WORD, 8}},
    {"jobject", {CTYPE_WORD, 8}},
    {"uintptr_t", {CTYPE_WORD, 8}},
    {"intptr_t", {CTYPE_WORD, 8}},
    {"narrowKlass", {CTYPE_UNSIGNED, 4}},
    {"int", {CTYPE_SIGNED, 4}},
    {"jint", {CTYPE_SIGNED, 4}},
    {"intx", {CTYPE_SIGNED, 8}},
    {"u1", {CTYPE_UNSIGNED, 1}},
    {"u2", {CTYPE_UNSIGNED, 2}},
    {"uint", {CTYPE_UNSIGNED, 4}},
    {"size_t", {CTYPE_UNSIGNED, 8}},
    {"unsigned int", {CTYPE_UNSIGNED, 4}},
    {"JavaThreadState", {CTYPE_SIGNED, 4}},
    {"OSThread::thread_id_t", {CTYPE_SIGNED, 4}},
};

char *field_type_name(Vm *vm, const SchemaField *field) {
    enum { MAX_TYPE_NAME = 200 };
    return read_c_string(vm->reader, field->type_string, MAX_TYPE_NAME);
}

CType ctype_of(const Vm *vm, const char *name) {
    static const char *const qualifiers[] = {"const ", "volatile "};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        name += g_str_has_prefix(name, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
    const SchemaType *type = schema_type(hotspot(vm)->schema, name);
    for (size_t i = 0; i < G_N_ELEMENTS(plain_types); i++)
        if (g_str_equal(name, plain_types[i].name) && (!type || type->size == plain_types[i].type.bytes))
            return plain_types[i].type;
    if (g_str_has_suffix(name, "*") || g_str_has_suffix(name, "const"))
        return (CType){CTYPE_WORD, WORD_BYTES};
    uint64_t bytes = type ? type->size : 0;
    if (bytes > WORD_BYTES || __builtin_popcountll(bytes) != 1)
        return (CType){CTYPE_STRUCT, bytes};
    bool is_unsigned = name[0] == 'u' || g_str_has_prefix(name, "ju") || g_str_equal(name, "jchar");
    bool is_class = g_ascii_isupper(name[0]); // or an enum
    return (CType){is_class && bytes == WORD_BYTES ? CTYPE_WORD : is_unsigned ? CTYPE_UNSIGNED : CTYPE_SIGNED, bytes};
}

uint64_t vm_field_bytes(Vm *vm, const SchemaField *field) {
    g_autofree char *name = field_type_name(vm, field);
    return ctype_of(vm, name).bytes;
}

static int compare_fields(const void *a, const void *b) {
    const SchemaField *first = *(const SchemaField *const *)a;
    const SchemaField *second = *(const SchemaField *const *)b;
    return first->is_static || second->is_static ? first->is_static - second->is_static
                                                 : compare_u64(first->place, second->place);
}

GPtrArray *type_fields(const Vm *vm, const SchemaType *type, bool with_statics) {
    enum { MAX_SUPERCLASSES = 32 };
    const Schema *schema = hotspot(vm)->schema;
    GPtrArray *fields = g_ptr_array_new();
    for (int depth = 0; type && depth < MAX_SUPERCLASSES; depth++, type = schema_type(schema, type->superclass)) {
        g_autofree char *prefix = g_strconcat(type->name, "::", NULL);
        for (guint i = 0; i < schema->fields->len; i++) {
            SchemaField *field = &g_array_index(schema->fields, SchemaField, i);
            if (g_str_has_prefix(field->name, prefix) && (with_statics || !field->is_static) &&
                (strchr(field->name, '[') || !strstr(field->name + strlen(prefix), "::")))
                g_ptr_array_add(fields, field);
        }
    }
    g_ptr_array_sort(fields, compare_fields);
    return fields;
}

void c_text_append(Vm *vm, Address text, GString *out) {
    enum { MAX_TEXT = 200 };
    char bytes[MAX_TEXT + 1] = {0};
    size_t length = 0;
    while (length < MAX_TEXT && reader_try(vm->reader, text + length, &bytes[length], 1) &&
           g_ascii_isprint(bytes[length]))
        length++;
    if (length > 0 && !bytes[length])
        g_string_append_printf(out, "\"%s\"%s", bytes, length == MAX_TEXT ? "..." : "");
}
