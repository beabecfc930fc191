#include "commands/memory/vmstruct_value.h"

#include "commands/objects/values.h"

// oopvm does not list the types of C itself.
static const struct {
    const char *spelling;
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

CType ctype_of(const Schema *schema, const char *spelling) {
    static const char *const qualifiers[] = {"const ", "volatile "};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        spelling += g_str_has_prefix(spelling, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(plain_types); i++)
        if (g_str_equal(spelling, plain_types[i].spelling))
            return plain_types[i].type;
    if (g_str_has_suffix(spelling, "*") || g_str_has_suffix(spelling, "const"))
        return (CType){CTYPE_WORD, WORD_BYTES};
    const SchemaType *type = schema_type(schema, spelling);
    uint64_t bytes = type ? type->size : 0;
    if (bytes > WORD_BYTES || __builtin_popcountll(bytes) != 1)
        return (CType){CTYPE_STRUCT, bytes};
    bool is_unsigned = spelling[0] == 'u' || g_str_has_prefix(spelling, "ju") || g_str_equal(spelling, "jchar");
    bool is_class = g_ascii_isupper(spelling[0]); // or an enum
    return (CType){is_class && bytes == WORD_BYTES ? CTYPE_WORD : is_unsigned ? CTYPE_UNSIGNED : CTYPE_SIGNED, bytes};
}

static void text_describe(Vm *vm, Address text, GString *meaning) {
    enum { MAX_TEXT = 200 };
    char bytes[MAX_TEXT + 1] = {0};
    size_t length = 0;
    while (length < MAX_TEXT && reader_try(vm->reader, text + length, &bytes[length], 1) &&
           g_ascii_isprint(bytes[length]))
        length++;
    if (length > 0 && !bytes[length])
        g_string_append_printf(meaning, "\"%s\"%s", bytes, length == MAX_TEXT ? "..." : "");
}

Cell ctype_cell(Document *result, Vm *vm, CType type, Address address, Locator *locator, GString *meaning) {
    uint64_t bits = 0;
    unsigned bytes = type.bytes ?: WORD_BYTES;
    if (type.kind == CTYPE_STRUCT || !reader_try(vm->reader, address, &bits, bytes))
        return NO_CELL;
    unsigned spare_bits = 64 - 8 * bytes;
    if (type.kind == CTYPE_BOOLEAN)
        return cell_boolean(bits != 0);
    if (type.kind == CTYPE_SIGNED)
        return cell_integer((int64_t)(bits << spare_bits) >> spare_bits);
    if (type.kind == CTYPE_UNSIGNED)
        return bits <= INT64_MAX ? cell_integer((int64_t)bits) : cell_word(bits);
    if (type.kind == CTYPE_REAL)
        return cell_value(result, value_read(vm, address, bytes == WORD_BYTES ? TYPE_DOUBLE : TYPE_FLOAT));
    if (type.kind == CTYPE_TEXT)
        text_describe(vm, bits, meaning);
    if (type.kind == CTYPE_SYMBOL && locator) // most lie in what malloc gave, where a glance does not look for them
        metadata_place(vm, bits, false, &(Place){.text = meaning});
    if (locator && meaning->len == 0)
        place_glance(locator, bits, &(Place){.text = meaning});
    return cell_word(bits);
}
