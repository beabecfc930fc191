#include "backends/hotspot/metadata/klass.h"

#include "backends/hotspot/metadata/class_info.h"
#include "base/text.h"
#include "model/oop.h"

#include <string.h>

static bool symbol_try(Vm *vm, Address symbol, GString *out) {
    uint16_t length;
    uint8_t body[UINT16_MAX];
    if (!reader_try(vm->reader, symbol + hotspot(vm)->at.symbol.length, &length, sizeof length) ||
        !reader_try(vm->reader, symbol + hotspot(vm)->at.symbol.body, body, length))
        return false;
    text_append_modified_utf8(out, body, length);
    return true;
}

void symbol_append(Vm *vm, Address symbol, GString *out) {
    if (!symbol_try(vm, symbol, out))
        reader_fault(vm->reader, "there is no Symbol at " ADDRESS_FORMAT, symbol);
}

const char *symbol_text(Vm *vm, Address symbol) {
    GString *text = g_string_truncate(hotspot(vm)->symbol, 0);
    symbol_append(vm, symbol, text);
    return klass_cache_keep(vm->klasses, text);
}

static bool lists_ancestor(Vm *vm, Address klass, size_t depth, Address ancestor) {
    Address supers = klass + hotspot(vm)->at.klass.primary_supers;
    return reader_peek(vm->reader, supers + depth * WORD_BYTES, WORD_BYTES) == ancestor;
}

// Klass::_primary_supers lists its first ancestors, from Object down to itself. Interfaces and deep classes are not in
// their own list, so each that it names must be found in its own.
static bool has_ancestry(Vm *vm, Address address, Address super) {
    Address ancestors[PRIMARY_SUPERS];
    if (!reader_try(vm->reader, address + hotspot(vm)->at.klass.primary_supers, ancestors, sizeof ancestors))
        return false;
    for (size_t depth = 0; depth < PRIMARY_SUPERS; depth++)
        if (ancestors[depth] == address)
            return depth ? super && super == ancestors[depth - 1] : !super;
    for (size_t depth = 0; depth < PRIMARY_SUPERS; depth++)
        if (ancestors[depth] && !lists_ancestor(vm, ancestors[depth], depth, ancestors[depth]))
            return false;
    return ancestors[0] && lists_ancestor(vm, super, 0, ancestors[0]);
}

static bool is_of_kind(Vm *vm, Address klass, uint64_t wanted) {
    uint16_t kind;
    return wanted != ABSENT && reader_try(vm->reader, klass + hotspot(vm)->at.klass.kind, &kind, sizeof kind) &&
           kind == wanted;
}

Address klass_refined_from(Vm *vm, Address klass) {
    __auto_type at = &hotspot(vm)->at.klass;
    bool is_refined = is_of_kind(vm, klass, at->reference_array_kind) || is_of_kind(vm, klass, at->flat_array_kind);
    return is_refined ? reader_peek(vm->reader, klass + at->super, WORD_BYTES) : 0;
}

// Klass::_layout_helper (oops/klass.hpp).
// Positive: an instance's bytes, with a flag. Negative: an array's tag, header, type and log2 element size.
static bool layout_helper_decode(Vm *vm, int32_t helper, Klass *klass) {
    enum { MAX_INSTANCE_BYTES = 1 << 26, MAX_ARRAY_HEADER = 24, MAX_FLAT_SHIFT = 16 };
    const ObjectFormat *format = &vm->format;
    __auto_type at = &hotspot(vm)->at.layout_helper;
    if (helper >= 0) {
        klass->fixed_bytes = helper & ~at->slow_path;
        return klass->fixed_bytes >= header_bytes(format->header) && klass->fixed_bytes % WORD_BYTES == 0 &&
               helper < MAX_INSTANCE_BYTES;
    }
    klass->kind = KLASS_ARRAY;
    klass->fixed_bytes = helper >> at->header_shift % 32 & at->header_mask;
    klass->element_type = helper >> at->type_shift % 32 & at->type_mask;
    unsigned size_shift = helper >> at->size_shift % 32 & at->size_mask;
    if (klass->fixed_bytes <= header_bytes(format->header) || klass->fixed_bytes > MAX_ARRAY_HEADER)
        return false;
    if (size_shift <= MAX_FLAT_SHIFT && is_of_kind(vm, klass->address, hotspot(vm)->at.klass.flat_array_kind)) {
        klass->is_flat_array = true;
        klass->element_type = TYPE_REFERENCE;
        klass->element_bytes = 1U << size_shift;
        return true;
    }
    if (klass->element_type < TYPE_BOOLEAN || klass->element_type > TYPE_REFERENCE)
        return false;
    klass->element_bytes = basic_type_bytes(klass->element_type, format->reference_bytes);
    return size_shift == (unsigned)__builtin_ctz(klass->element_bytes);
}

// JDK 8 exports the loader of instance classes only.
static Address loader_data_read(Vm *vm, const Klass *klass, const char *name) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address holder = klass->address;
    if (klass->kind == KLASS_ARRAY && at->klass.next_link == ABSENT &&
        (!strchr(name, ';') || !reader_try(vm->reader, holder + at->bottom_klass, &holder, 8)))
        return 0;
    return reader_peek(vm->reader, holder + at->klass.loader_data, WORD_BYTES);
}

static bool klass_decode(Vm *vm, Klass *klass, GString *name) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address address = klass->address;
    int32_t helper;
    Address symbol;
    if (!reader_try(vm->reader, address + at->klass.layout_helper, &helper, sizeof helper) ||
        !layout_helper_decode(vm, helper, klass) ||
        !reader_try(vm->reader, address + at->klass.super, &klass->super, sizeof klass->super) ||
        !has_ancestry(vm, address, klass->super) ||
        !reader_try(vm->reader, address + at->klass.name, &symbol, sizeof symbol) || !symbol_try(vm, symbol, name) ||
        name->len == 0 || (!klass->super && !g_str_equal(name->str, "java/lang/Object")))
        return false;
    if (klass->kind == KLASS_ARRAY && klass_refined_from(vm, address))
        reader_try(vm->reader, klass->super + at->klass.super, &klass->super, sizeof klass->super);
    // Up to an update of JDK 21 the class of filler arrays has a name without its bracket (JDK-8319548).
    if (klass->kind == KLASS_ARRAY && name->str[0] == 'L')
        g_string_prepend_c(name, '[');
    klass->loader_data = loader_data_read(vm, klass, name->str);
    return true;
}

static Address well_known(Vm *vm, WellKnownKlass which) {
    Address place =
        which == KLASS_OF_OBJECT
            ? hotspot(vm)->at.object_klass
            : schema_lookup(hotspot(vm)->schema,
                            "static vmClasses::_klasses[static_cast<int>(vmClassID::System_klass_knum)]|"
                            "static SystemDictionary::_well_known_klasses[SystemDictionary::System_klass_knum]");
    return place == ABSENT ? 0 : read_address(vm->reader, place);
}

static const char *internal_name(Vm *vm, const Klass *klass) {
    return symbol_text(vm, read_address(vm->reader, klass->address + hotspot(vm)->at.klass.name));
}

static uint16_t access_read(Vm *vm, const Klass *klass) {
    enum { CLASS_FILE_ACCESS = 0x7631 };
    return read_u16(vm->reader, klass->address + hotspot(vm)->at.instance_klass.access_flags) & CLASS_FILE_ACCESS;
}

static Address mirror_read(Vm *vm, const Klass *klass) {
    return oop_load_root(vm, klass->address + hotspot(vm)->at.klass.java_mirror, hotspot(vm)->mirror_in_handle);
}

static Address resolved_references(Vm *vm, const Klass *klass) {
    Pool pool = klass_pool(vm, klass);
    return pool.address ? pool_resolved_references(vm, &pool) : 0;
}

typedef struct {
    uint64_t reference_type, static_count;
} OopFieldOffsets;

BINDINGS(bindings) = {
    {offsetof(OopFieldOffsets, reference_type), "u1 InstanceKlass::_reference_type"},
    {offsetof(OopFieldOffsets, static_count), "static u4 java_lang_Class::_static_oop_field_count_offset"},
    {0},
};
static const PartType oop_fields_part = {.size = sizeof(OopFieldOffsets), .bindings = bindings};

static OopFields oop_fields_read(Vm *vm, const Klass *klass) {
    const OopFieldOffsets *at = vm_part_or_fault(vm, &oop_fields_part);
    if (hotspot(vm)->flattens_values) // listing the fields refuses a flat one
        g_ptr_array_unref(klass_instance_fields(vm, klass));
    return (OopFields){klass_oop_map(vm, klass), at && read_u8(vm->reader, klass->address + at->reference_type),
                       at && klass->kind == KLASS_MIRROR ? read_u32(vm->reader, at->static_count) : 0};
}

static Address loader_read(Vm *vm, Address loader_data) {
    return oop_load_root(vm, loader_data + hotspot(vm)->at.loader_data.class_loader, hotspot(vm)->loader_in_handle);
}

const ClassOps hotspot_class_ops = {
    .decode = klass_decode,
    .well_known = well_known,
    .internal_name = internal_name,
    .mirror = mirror_read,
    .access = access_read,
    .fields = field_info_decode,
    .oop_fields = oop_fields_read,
    .resolved_references = resolved_references,
    .interfaces = klass_interfaces,
    .visit = hotspot_classes_visit,
    .next_loader = hotspot_loader_data_next,
    .loader = loader_read,
};
