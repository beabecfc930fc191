#include "backends/hotspot/ctype.h"

// The VM's tables give a type's size but not its kind, and oopvm's leave out the types of C itself.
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
