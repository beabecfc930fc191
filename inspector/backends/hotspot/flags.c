#include "backends/hotspot/flags.h"

typedef struct {
    uint64_t table, count, entry_bytes, name, value, type, bits;
} FlagOffsets;

enum {
    MAX_FLAGS = 10000,
    MAX_FLAG_TEXT = 64 * 1024,
    ORIGIN_BITS = 0xf,
    PRODUCT_BITS = 0xf0, // product, manageable, diagnostic, experimental
    DEBUG_BITS = 0x300,  // old product builds list their debug flags too, as constants
    SET_ON_COMMAND_LINE = 1 << 17,
};

enum {
    ORIGIN_DEFAULT,
    ORIGIN_COMMAND_LINE,
    ORIGIN_ENVIRONMENT,
    ORIGIN_CONFIG_FILE,
    ORIGIN_MANAGEMENT,
    ORIGIN_ERGONOMIC,
    ORIGIN_ATTACH,
    ORIGIN_INTERNAL,
    ORIGIN_JIMAGE,
};

BINDINGS(bindings) = {
    {offsetof(FlagOffsets, table), "static JVMFlag::flags|static Flag::flags"},
    {offsetof(FlagOffsets, count), "static JVMFlag::numFlags|static Flag::numFlags"},
    {offsetof(FlagOffsets, entry_bytes), "sizeof JVMFlag|sizeof Flag"},
    {offsetof(FlagOffsets, name), "JVMFlag::_name|Flag::_name"},
    {offsetof(FlagOffsets, value), "JVMFlag::_addr|Flag::_addr"},
    {offsetof(FlagOffsets, type), "u4 JVMFlag::_type|Flag::_type"},
    {offsetof(FlagOffsets, bits), "u4 JVMFlag::_flags|u4 Flag::_flags"},
    EXPECT(ORIGIN_BITS, "JVMFlag::VALUE_ORIGIN_MASK"),
    EXPECT(SET_ON_COMMAND_LINE, "JVMFlag::WAS_SET_ON_COMMAND_LINE"),
    EXPECT(ORIGIN_DEFAULT, "JVMFlagOrigin::DEFAULT"),
    EXPECT(ORIGIN_COMMAND_LINE, "JVMFlagOrigin::COMMAND_LINE"),
    EXPECT(ORIGIN_ENVIRONMENT, "JVMFlagOrigin::ENVIRON_VAR"),
    EXPECT(ORIGIN_CONFIG_FILE, "JVMFlagOrigin::CONFIG_FILE"),
    EXPECT(ORIGIN_MANAGEMENT, "JVMFlagOrigin::MANAGEMENT"),
    EXPECT(ORIGIN_ERGONOMIC, "JVMFlagOrigin::ERGONOMIC"),
    EXPECT(ORIGIN_ATTACH, "JVMFlagOrigin::ATTACH_ON_DEMAND"),
    EXPECT(ORIGIN_INTERNAL, "JVMFlagOrigin::INTERNAL"),
    EXPECT(ORIGIN_JIMAGE, "JVMFlagOrigin::JIMAGE_RESOURCE"),
    {0},
};
static const PartType flag_part = {.size = sizeof(FlagOffsets), .bindings = bindings};

// JVMFlag::FlagType (runtime/flags/jvmFlag.hpp), since JDK 17; "" for an unknown one.
static const char *flag_type_name(unsigned type) {
    static const char *const names[] = {"bool",     "int",    "uint",   "intx",  "uintx",
                                        "uint64_t", "size_t", "double", "ccstr", "ccstrlist"};
    return type < G_N_ELEMENTS(names) ? names[type] : "";
}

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
    const SchemaField *type =
        schema_field(hotspot(vm)->schema, "JVMFlag::_type") ?: schema_field(hotspot(vm)->schema, "Flag::_type");
    g_autofree char *type_of_type = read_c_string(reader, type->type_string, 32);
    bool type_is_string = g_str_has_suffix(type_of_type, "char*");

    uint64_t count = MIN(read_u64(reader, at->count), MAX_FLAGS);
    Address entry = read_address(reader, at->table);
    hotspot(vm)->flags = g_array_sized_new(FALSE, FALSE, sizeof(Flag), count);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint64_t i = 0; i < count; i++, entry += at->entry_bytes) {
        Address name = read_address(reader, entry + at->name);
        uint32_t bits = read_u32(reader, entry + at->bits);
        if (!name || (bits & DEBUG_BITS && !(bits & PRODUCT_BITS)))
            continue;
        read_c_string_into(reader, name, UINT8_MAX, g_string_truncate(text, 0));
        Flag flag = {g_string_chunk_insert_len(hotspot(vm)->schema->names, text->str, (gssize)text->len),
                     type_read(vm, entry + at->type, type_is_string), read_address(reader, entry + at->value), entry};
        g_array_append_val(hotspot(vm)->flags, flag);
    }
    hotspot(vm)->flags_by_name = entries_by_name(hotspot(vm)->flags);
    return reader_check(reader, error);
}

const Flag *flag_find(const Vm *vm, const char *name) {
    return g_hash_table_lookup(hotspot(vm)->flags_by_name, name);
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

bool flag_is_on(Vm *vm, const char *name) {
    const Flag *flag = flag_find(vm, name);
    return flag && flag_read_number(vm, flag);
}

char *flag_read_text(Vm *vm, const Flag *flag) {
    Address text = read_address(vm->reader, flag->value);
    return text ? read_c_string(vm->reader, text, MAX_FLAG_TEXT) : NULL;
}

const char *flag_origin(Vm *vm, const Flag *flag) {
    static const char *const origins[] = {"default",   "command line", "environment", "config file", "management",
                                          "ergonomic", "attach",       "internal",    "jimage"};
    const FlagOffsets *at = vm_part(vm, &flag_part, NULL);
    uint32_t bits = read_u32(vm->reader, flag->entry + at->bits);
    uint32_t origin = bits & ORIGIN_BITS;
    if (origin == ORIGIN_ERGONOMIC && bits & SET_ON_COMMAND_LINE)
        return "command line, ergonomic";
    return origin < G_N_ELEMENTS(origins) ? origins[origin] : "unknown";
}
