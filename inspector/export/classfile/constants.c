#include "export/classfile/constants.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/pool_table.h"
#include "export/classfile/output.h"

typedef struct {
    PoolEntry entry;
    const char *text; // of a Utf8 entry
    uint16_t length;
} Constant;

struct Constants {
    Vm *vm;
    GArray *all; // of Constant
    GStringChunk *texts;
    GHashTable *utf8s, *classes; // from text to index
};

static Constant utf8_make(Constants *constants, const char *text, uint16_t length) {
    return (Constant){{.tag = TAG_UTF8}, g_string_chunk_insert_len(constants->texts, text, length), length};
}

static Constant symbol_read(Constants *constants, Address symbol) {
    Vm *vm = constants->vm;
    char bytes[UINT16_MAX];
    uint16_t length = read_u16(vm->reader, symbol + hotspot(vm)->at.symbol.length);
    read_bytes(vm->reader, symbol + hotspot(vm)->at.symbol.body, bytes, length);
    return utf8_make(constants, bytes, length);
}

static uint16_t index_of(GHashTable *index, const char *text) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(index, text));
}

static void index_note(GHashTable *index, const char *text, guint position) {
    if (!index_of(index, text))
        g_hash_table_insert(index, (char *)text, GUINT_TO_POINTER(position));
}

static uint16_t constant_add(Constants *constants, Constant constant) {
    if (constants->all->len >= UINT16_MAX) {
        reader_fault(constants->vm->reader, "the class needs more constants than a class file can hold");
        return 0;
    }
    g_array_append_val(constants->all, constant);
    return constants->all->len - 1;
}

uint16_t constants_utf8(Constants *constants, const char *text) {
    if (!index_of(constants->utf8s, text)) {
        Constant added = utf8_make(constants, text, MIN(strlen(text), UINT16_MAX));
        index_note(constants->utf8s, added.text, constant_add(constants, added));
    }
    return index_of(constants->utf8s, text);
}

uint16_t constants_class(Constants *constants, const char *name) {
    if (!index_of(constants->classes, name)) {
        uint16_t text = constants_utf8(constants, name);
        index_note(constants->classes, constants_text(constants, text),
                   constant_add(constants, (Constant){.entry = {TAG_CLASS, .first = text}}));
    }
    return index_of(constants->classes, name);
}

uint16_t constants_klass(Constants *constants, const Klass *klass) {
    Vm *vm = constants->vm;
    Address name = read_address(vm->reader, klass->address + hotspot(vm)->at.klass.name);
    return constants_class(constants, symbol_read(constants, name).text);
}

// In an anonymous class, a class or a string may have been replaced by something that the pool has no text for.
static void texts_link(Constants *constants, guint count) {
    for (guint i = 0; i < count; i++) {
        PoolEntry entry = g_array_index(constants->all, Constant, i).entry;
        if ((entry.tag == TAG_CLASS || entry.tag == TAG_STRING) && !entry.first) {
            entry.first = constants_utf8(constants, entry.symbol ? symbol_read(constants, entry.symbol).text : "");
            g_array_index(constants->all, Constant, i).entry = entry;
        }
        if (entry.tag == TAG_CLASS)
            index_note(constants->classes, constants_text(constants, entry.first), i);
    }
}

Constants *constants_read(Vm *vm, const Pool *pool) {
    Constants *constants = g_new(Constants, 1);
    *constants = (Constants){vm, g_array_new(FALSE, FALSE, sizeof(Constant)), g_string_chunk_new(PAGE_BYTES),
                             g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    g_autoptr(GArray) entries = pool_entries(vm, pool);
    bool unusable = true; // as entry 0 is, and the one after a long or a double
    for (guint i = 0; i < entries->len; i++) {
        Constant constant = {.entry = g_array_index(entries, PoolEntry, i)};
        if (constant.entry.tag == TAG_UTF8) {
            constant = symbol_read(constants, constant.entry.symbol);
            index_note(constants->utf8s, constant.text, i);
        } else if (constant.entry.tag == TAG_NONE && !unusable) { // an entry that the VM has kept for itself
            constant = utf8_make(constants, "", 0);
        }
        unusable = constant.entry.tag == TAG_LONG || constant.entry.tag == TAG_DOUBLE;
        constant_add(constants, constant);
    }
    texts_link(constants, constants->all->len);
    return constants;
}

void constants_free(Constants *constants) {
    g_array_unref(constants->all);
    g_string_chunk_free(constants->texts);
    g_hash_table_unref(constants->utf8s);
    g_hash_table_unref(constants->classes);
    g_free(constants);
}

static const Constant *constant_at(const Constants *constants, uint16_t index) {
    static const Constant none;
    return index < constants->all->len ? &g_array_index(constants->all, Constant, index) : &none;
}

const PoolEntry *constants_entry(const Constants *constants, uint16_t index) {
    return &constant_at(constants, index)->entry;
}

const char *constants_text(const Constants *constants, uint16_t index) {
    const Constant *constant = constant_at(constants, index);
    return (constant->entry.tag == TAG_CLASS ? constant_at(constants, constant->entry.first) : constant)->text ?: "";
}

static void constant_write(const Constant *constant, GByteArray *out) {
    const PoolEntry *entry = &constant->entry;
    put_u8(out, entry->tag);
    switch (entry->tag) {
    case TAG_UTF8:
        put_u16(out, constant->length);
        g_byte_array_append(out, (const uint8_t *)constant->text, constant->length);
        break;
    case TAG_LONG:
    case TAG_DOUBLE:
        put_u32(out, entry->bits >> 32);
        __attribute__((fallthrough));
    case TAG_INTEGER:
    case TAG_FLOAT:
        put_u32(out, entry->bits);
        break;
    case TAG_CLASS:
    case TAG_STRING:
    case TAG_METHOD_TYPE:
        put_u16(out, entry->first);
        break;
    case TAG_METHOD_HANDLE:
        put_u8(out, entry->first);
        put_u16(out, entry->second);
        break;
    default:
        put_u16(out, entry->first);
        put_u16(out, entry->second);
    }
}

void constants_write(const Constants *constants, GByteArray *out) {
    put_u16(out, constants->all->len);
    for (guint i = 1; i < constants->all->len; i++)
        if (constant_at(constants, i)->entry.tag != TAG_NONE)
            constant_write(constant_at(constants, i), out);
}
