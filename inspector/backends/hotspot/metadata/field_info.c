// The fields that an InstanceKlass declares.
#include "backends/hotspot/metadata/klass.h"
#include "backends/hotspot/unsigned5.h"

// Array<T> (oops/array.hpp; utilities/array.hpp in JDK 8), in every JDK: _data follows the int _length, so it lies at
// offset 4 for u1 and u2.
enum { ARRAY_DATA_OFFSET = 4, MAX_FIELDS = 2 * UINT16_MAX };

// The numbers of the bits in a field's flags, since JDK 21.
typedef struct {
    uint64_t initialized, injected, generic, contended, flat, null_marker;
} FieldFlags;

#define FLAG(name) "FieldInfo::FieldFlags::_ff_" name

// Up to JDK 20, a FieldInfo (oops/fieldInfo.hpp) has JVM_ACC_FIELD_INTERNAL and JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE
// (utilities/accessFlags.hpp) among its access flags, and FIELDINFO_TAG_SIZE bits of tag below its offset.
enum { TABLE_INJECTED = 0x400, TABLE_GENERIC = 0x800, TABLE_OFFSET_TAG_BITS = 2 };

typedef struct {
    uint16_t access, name, descriptor, initial_value, offset_low, offset_high;
} TableEntry;

BINDINGS(bindings) = {
    {offsetof(FieldFlags, initialized), SINCE(21) FLAG("initialized")},
    {offsetof(FieldFlags, injected), SINCE(21) FLAG("injected")},
    {offsetof(FieldFlags, generic), SINCE(21) FLAG("generic")},
    {offsetof(FieldFlags, contended), SINCE(21) FLAG("contended")},
    {offsetof(FieldFlags, flat), SINCE(28) FLAG("flat")},
    {offsetof(FieldFlags, null_marker), SINCE(28) FLAG("null_marker")},
    EXPECT(TABLE_INJECTED, "JVM_ACC_FIELD_INTERNAL"),
    EXPECT(TABLE_GENERIC, "JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE"),
    EXPECT(TABLE_OFFSET_TAG_BITS, "FIELDINFO_TAG_SIZE"),
    EXPECT(sizeof(TableEntry) / sizeof(uint16_t), "FieldInfo::field_slots"),
    {0},
};
static const PartType flags_part = {.size = sizeof(FieldFlags), .bindings = bindings};

static void field_add(Vm *vm, const Klass *klass, Field field, GArray *fields) {
    const CoreOffsets *at = &hotspot(vm)->at;
    Address symbols = field.injected
                          ? at->vm_symbols
                          : read_address(vm->reader, klass->address + at->instance_klass.constants) + at->pool_bytes;
    field.name = symbol_text(vm, read_address(vm->reader, symbols + (Address)WORD_BYTES * field.name_index));
    field.descriptor =
        symbol_text(vm, read_address(vm->reader, symbols + (Address)WORD_BYTES * field.descriptor_index));
    field.holder = klass;
    field.type = basic_type_of_letter(field.descriptor[0]);
    field.bytes = basic_type_bytes(field.type, vm->format.reference_bytes);
    g_array_append_val(fields, field);
}

// InstanceKlass::_fields (oops/fieldInfo.hpp), up to JDK 20: six u2 for each field, and then one for each that has a
// generic signature.
static void table_decode(Vm *vm, const Klass *klass, Address table, GArray *fields) {
    enum { CLASS_FILE_ACCESS = 0x50df };
    TableEntry entry;
    uint64_t bytes = read_u32(vm->reader, table) * sizeof(uint16_t);
    Address at = table + ARRAY_DATA_OFFSET;
    Address end = at + MIN(bytes, MAX_FIELDS * sizeof entry);
    for (; at + sizeof entry <= end && read_bytes(vm->reader, at, &entry, sizeof entry); at += sizeof entry) {
        Field field = {
            .offset = ((uint32_t)entry.offset_high << 16 | entry.offset_low) >> TABLE_OFFSET_TAG_BITS,
            .access = entry.access & CLASS_FILE_ACCESS,
            .injected = entry.access & TABLE_INJECTED,
            .name_index = entry.name,
            .descriptor_index = entry.descriptor,
            .initial_value_index = entry.initial_value,
            .generic_signature_index = (entry.access & TABLE_GENERIC) != 0,
        };
        end -= field.generic_signature_index * sizeof(uint16_t);
        field_add(vm, klass, field, fields);
    }
    for (guint i = 0; i < fields->len; i++) {
        uint16_t *generic = &g_array_index(fields, Field, i).generic_signature_index;
        if (*generic) {
            *generic = read_u16(vm->reader, end);
            end += sizeof(uint16_t);
        }
    }
}

static bool has_bit(uint32_t flags, uint64_t bit) {
    return bit < 32 && flags >> bit & 1;
}

// FieldInfoReader::read_field_info (oops/fieldInfo.inline.hpp), since JDK 21.
static void stream_decode(Vm *vm, const FieldFlags *bits, const Klass *klass, Address array, GArray *fields) {
    Stream stream = {vm, array + ARRAY_DATA_OFFSET};
    uint64_t count = stream_unsigned(&stream);
    count += stream_unsigned(&stream);
    for (uint64_t i = 0; i < MIN(count, MAX_FIELDS) && !reader_has_fault(vm->reader); i++) {
        Field field = {.name_index = stream_unsigned(&stream)};
        field.descriptor_index = stream_unsigned(&stream);
        field.offset = stream_unsigned(&stream);
        field.access = stream_unsigned(&stream);
        uint32_t flags = stream_unsigned(&stream);
        field.injected = has_bit(flags, bits->injected);
        field.initial_value_index = has_bit(flags, bits->initialized) ? stream_unsigned(&stream) : 0;
        field.generic_signature_index = has_bit(flags, bits->generic) ? stream_unsigned(&stream) : 0;
        field.is_flat = has_bit(flags, bits->flat);
        // The contention group, the kind of flat layout and the offset of the null marker.
        for (int n = has_bit(flags, bits->contended) + field.is_flat + has_bit(flags, bits->null_marker); n > 0; n--)
            stream_unsigned(&stream);
        field_add(vm, klass, field, fields);
    }
}

void field_info_decode(Vm *vm, const Klass *klass, GArray *fields) {
    const FieldFlags *bits = vm_part_or_fault(vm, &flags_part);
    __auto_type at = &hotspot(vm)->at.instance_klass;
    if (bits && at->field_stream != ABSENT)
        stream_decode(vm, bits, klass, read_address(vm->reader, klass->address + at->field_stream), fields);
    else if (bits)
        table_decode(vm, klass, read_address(vm->reader, klass->address + at->fields), fields);
}
