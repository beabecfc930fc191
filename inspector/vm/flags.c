#include "vm/flags.h"

#include "vm/hidden/versions.h"

typedef struct {
    uint64_t table, count, entry_bytes, name, value, type, bits;
} FlagOffsets;

static const Binding bindings[] = {
    {offsetof(FlagOffsets, table), "JVMFlag::flags|Flag::flags"},
    {offsetof(FlagOffsets, count), "JVMFlag::numFlags|Flag::numFlags"},
    {offsetof(FlagOffsets, entry_bytes), "sizeof JVMFlag|sizeof Flag"},
    {offsetof(FlagOffsets, name), "JVMFlag::_name|Flag::_name"},
    {offsetof(FlagOffsets, value), "JVMFlag::_addr|Flag::_addr"},
    {offsetof(FlagOffsets, type), "JVMFlag::_type|Flag::_type"},
    {offsetof(FlagOffsets, bits), "JVMFlag::_flags|Flag::_flags"},
    {0},
};
static const PartType flag_part = {.size = sizeof(FlagOffsets), .bindings = bindings};

enum {
    MAX_FLAGS = 10000,
    MAX_FLAG_TEXT = 64 * 1024,
    ORIGIN_BITS = 0xf,
    PRODUCT_BITS = 0xf0, // product, manageable, diagnostic, experimental
    DEBUG_BITS = 0x300,  // old product builds list their debug flags too, as constants
    SET_ON_COMMAND_LINE = 1 << 17,
};

static const char *type_read(Vm *vm, Address type, bool is_string) {
    if (!is_string)
        return flag_type_name(read_u32(vm->reader, type));
    g_autofree char *name = read_c_string(vm->reader, read_address(vm->reader, type), 16);
    unsigned number = 0;
    while (*flag_type_name(number) && !g_str_equal(flag_type_name(number), name))
        number++;
    return flag_type_name(number);
}

bool flags_load(Vm *vm, GError **error) {
    const FlagOffsets *at = vm_part(vm, &flag_part, error);
    if (!at)
        return false;
    Reader *reader = vm->reader;
    const SchemaField *type = schema_field(vm->schema, "JVMFlag::_type") ?: schema_field(vm->schema, "Flag::_type");
    g_autofree char *type_of_type = read_c_string(reader, type->type_string, 32);
    bool type_is_string = g_str_has_suffix(type_of_type, "char*");

    uint64_t count = MIN(read_u64(reader, at->count), MAX_FLAGS);
    Address entry = read_address(reader, at->table);
    vm->flags = g_array_sized_new(FALSE, FALSE, sizeof(Flag), count);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint64_t i = 0; i < count; i++, entry += at->entry_bytes) {
        Address name = read_address(reader, entry + at->name);
        uint32_t bits = read_u32(reader, entry + at->bits);
        if (!name || (bits & DEBUG_BITS && !(bits & PRODUCT_BITS)))
            continue;
        read_c_string_into(reader, name, UINT8_MAX, g_string_truncate(text, 0));
        Flag flag = {g_string_chunk_insert_len(vm->schema->names, text->str, (gssize)text->len),
                     type_read(vm, entry + at->type, type_is_string), read_address(reader, entry + at->value), entry};
        g_array_append_val(vm->flags, flag);
    }
    vm->flags_by_name = name_index_new(vm->flags);
    return reader_check(reader, error);
}

const Flag *flag_find(const Vm *vm, const char *name) {
    return name_index_find(vm->flags_by_name, name);
}

uint64_t flag_read_number(Vm *vm, const Flag *flag) {
    if (g_str_equal(flag->type, "bool"))
        return read_u8(vm->reader, flag->value);
    if (g_str_equal(flag->type, "int"))
        return (uint64_t)(int32_t)read_u32(vm->reader, flag->value);
    if (g_str_equal(flag->type, "uint"))
        return read_u32(vm->reader, flag->value);
    return read_u64(vm->reader, flag->value);
}

uint64_t flag_number(Vm *vm, const char *name, uint64_t absent) {
    const Flag *flag = flag_find(vm, name);
    return flag ? flag_read_number(vm, flag) : absent;
}

char *flag_read_text(Vm *vm, const Flag *flag) {
    Address text = read_address(vm->reader, flag->value);
    return text ? read_c_string(vm->reader, text, MAX_FLAG_TEXT) : NULL;
}

const char *flag_origin(Vm *vm, const Flag *flag) {
    static const char *const origins[] = {"default",   "command line", "environment", "config file", "management",
                                          "ergonomic", "attach",       "internal",    "jimage"};
    enum { ERGONOMIC = 5 };
    const FlagOffsets *at = vm_part(vm, &flag_part, NULL);
    uint32_t bits = read_u32(vm->reader, flag->entry + at->bits);
    uint32_t origin = bits & ORIGIN_BITS;
    if (origin == ERGONOMIC && bits & SET_ON_COMMAND_LINE)
        return "command line, ergonomic";
    return origin < G_N_ELEMENTS(origins) ? origins[origin] : "unknown";
}
