#include "backends/hotspot/dialect.h"

#include "backends/hotspot/flags.h"
#include "backends/hotspot/jdk_traits.h"
#include "model/basic_type.h"
#include "model/vm.h"

#define AT(member) offsetof(CoreOffsets, member)

BINDINGS(version_bindings) = {
    {AT(major_version), "static u4 Abstract_VM_Version::_vm_major_version"},
    {AT(release), "static Abstract_VM_Version::_s_vm_release"},
    {AT(klass.next_link), "?Klass::_next_link"},
    {AT(collected_heap), "static Universe::_collectedHeap"},
    {AT(mirror.klass), "static u4 java_lang_Class::_klass_offset"},
    {AT(mirror.oop_size), "static u4 java_lang_Class::_oop_size_offset"},
    {0},
};

BINDINGS(bindings) = {
    {AT(java_command), "?static Arguments::_java_command"},
    {AT(oop_base),
     "static CompressedOops::_base|static CompressedOops::_narrow_oop._base|static Universe::_narrow_oop._base"},
    {AT(oop_shift), "static u4 CompressedOops::_shift|static u4 CompressedOops::_narrow_oop._shift|static u4 "
                    "Universe::_narrow_oop._shift"},
    {AT(klass_base), "static CompressedKlassPointers::_base|static CompressedKlassPointers::_narrow_klass._base|static "
                     "Universe::_narrow_klass._base"},
    {AT(klass_shift), "static u4 CompressedKlassPointers::_shift|static u4 "
                      "CompressedKlassPointers::_narrow_klass._shift|static u4 Universe::_narrow_klass._shift"},
    {AT(object_klass), SINCE(18) "static vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]|"
                                 "static SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]"},
    {AT(vm_symbols), "static Symbol::_vm_symbols[0]|static Symbol::_vm_symbols|static vmSymbols::_symbols[0]"},
    {AT(klass.layout_helper), "u4 Klass::_layout_helper"},
    {AT(klass.name), "Klass::_name"},
    {AT(klass.super), "Klass::_super"},
    {AT(klass.java_mirror), "Klass::_java_mirror"},
    {AT(klass.loader_data), "InstanceKlass::_class_loader_data"},
    {AT(klass.primary_supers), "Klass::_primary_supers[0]"},
    {AT(klass.next_link), SINCE(9) "Klass::_next_link"},
    {AT(klass.subklass), SINCE(18) "Klass::_subklass"},
    {AT(klass.next_sibling), SINCE(18) "Klass::_next_sibling"},
    {AT(klass.kind), SINCE(28) "u2 Klass::_kind"},
    {AT(klass.reference_array_kind), SINCE(28) "Klass::KlassKind::RefArrayKlassKind"},
    {AT(klass.flat_array_kind), SINCE(28) "Klass::KlassKind::FlatArrayKlassKind"},
    {AT(instance_klass.access_flags), "u2 InstanceKlass::_access_flags"},
    {AT(instance_klass.constants), "InstanceKlass::_constants"},
    {AT(instance_klass.fields), "?InstanceKlass::_fields"},
    {AT(instance_klass.field_stream), SINCE(21) "InstanceKlass::_fieldinfo_stream"},
    {AT(instance_klass.init_state), "u1 InstanceKlass::_init_state"},
    {AT(symbol.length), "u2 Symbol::_length"},
    {AT(symbol.body), "Symbol::_body|u1 Symbol::_body[0]"},
    {AT(loader_data.head), "static ClassLoaderDataGraph::_head"},
    {AT(loader_data.next), "ClassLoaderData::_next"},
    {AT(loader_data.klasses), SINCE(9) "ClassLoaderData::_klasses"},
    {AT(loader_data.class_loader), "ClassLoaderData::_class_loader"},
    {AT(pool_bytes), "sizeof ConstantPool"},
    {AT(bottom_klass), "ObjArrayKlass::_bottom_klass"},
    {AT(reserved.region), "CollectedHeap::_reserved"},
    {AT(reserved.start), "MemRegion::_start"},
    {AT(reserved.words), "MemRegion::_word_size"},
    {AT(layout_helper.slow_path), "Klass::_lh_instance_slow_path_bit"},
    {AT(layout_helper.header_shift), "Klass::_lh_header_size_shift"},
    {AT(layout_helper.header_mask), "Klass::_lh_header_size_mask"},
    {AT(layout_helper.type_shift), "Klass::_lh_element_type_shift"},
    {AT(layout_helper.type_mask), "Klass::_lh_element_type_mask"},
    {AT(layout_helper.size_shift), "Klass::_lh_log2_element_size_shift"},
    {AT(layout_helper.size_mask), "Klass::_lh_log2_element_size_mask"},
    EXPECT(WORD_BYTES, "oopSize"),
    EXPECT(PRIMARY_SUPERS, "Klass::_primary_super_limit"),
    EXPECT(0, "InstanceKlass::allocated"),
    EXPECT(TYPE_BOOLEAN, "T_BOOLEAN"),
    EXPECT(TYPE_CHAR, "T_CHAR"),
    EXPECT(TYPE_FLOAT, "T_FLOAT"),
    EXPECT(TYPE_DOUBLE, "T_DOUBLE"),
    EXPECT(TYPE_BYTE, "T_BYTE"),
    EXPECT(TYPE_SHORT, "T_SHORT"),
    EXPECT(TYPE_INT, "T_INT"),
    EXPECT(TYPE_LONG, "T_LONG"),
    EXPECT(TYPE_REFERENCE, "T_OBJECT"),
    {0},
};

// What decides the shape of an object's header and of references.
typedef struct {
    uint64_t compressed_oops, compressed_klasses, compact_headers, alignment, flat_arrays, flat_fields;
    uint64_t hash_shift, biased_pattern, monitor_table, locking_mode, lightweight_locking;
} Format;

#define MARK(name) "markWord::" name "|markOopDesc::" name

BINDINGS(format_bindings) = {
    {offsetof(Format, compressed_oops), "flag UseCompressedOops"},
    {offsetof(Format, compressed_klasses), UNTIL(26) "flag UseCompressedClassPointers"},
    {offsetof(Format, compact_headers), SINCE(24) "flag UseCompactObjectHeaders"},
    {offsetof(Format, alignment), "flag ObjectAlignmentInBytes"},
    {offsetof(Format, flat_arrays), SINCE(28) "flag UseArrayFlattening"},
    {offsetof(Format, flat_fields), SINCE(28) "flag UseFieldFlattening"},
    {offsetof(Format, hash_shift), MARK("hash_shift")},
    {offsetof(Format, biased_pattern), UNTIL(17) MARK("biased_lock_pattern")},
    {offsetof(Format, monitor_table), "?flag UseObjectMonitorTable"},
    {offsetof(Format, locking_mode), "?flag LockingMode"},
    {offsetof(Format, lightweight_locking), "?LM_LIGHTWEIGHT"},
    EXPECT(MARK_LOCK_BITS, MARK("lock_mask_in_place")),
    EXPECT(0, "markWord::fast_locked_value|" MARK("locked_value")),
    EXPECT(MARK_UNLOCKED_BITS, "markWord::lock_neutral_value|" MARK("unlocked_value")),
    EXPECT(MARK_MONITOR_BITS, MARK("monitor_value")),
    EXPECT(MARK_FORWARDED_BITS, MARK("marked_value")),
    EXPECT(MAX_AGE << MARK_AGE_SHIFT, MARK("age_mask_in_place")),
    EXPECT(MARK_HASH_BITS, MARK("hash_bits")),
    EXPECT(MARK_KLASS_SHIFT, "markWord::klass_shift"),
    {0},
};

bool dialect_field_is_handle(Vm *vm, const char *field) {
    const SchemaField *exported = schema_field(vm->schema, field);
    g_autofree char *type = read_c_string(vm->reader, exported ? exported->type_string : 0, sizeof "OopHandle");
    return !g_str_equal(type, "oop");
}

static PointerEncoding encoding_read(Vm *vm, bool compressed, Address base, Address shift) {
    if (!compressed)
        return (PointerEncoding){0};
    return (PointerEncoding){true, read_address(vm->reader, base), read_u32(vm->reader, shift)};
}

static bool is_on(uint64_t flag) {
    return flag != ABSENT && flag != 0;
}

// A JDK that has no flag for a way of locking has only one way.
static MarkFormat mark_format_of(const Dialect *dialect, const Format *format) {
    MarkFormat mark = mark_format_of_jdk(dialect->major, dialect->header == HEADER_COMPACT);
    mark.hash_shift = format->hash_shift;
    mark.has_bias = format->biased_pattern != ABSENT;
    if (format->monitor_table != ABSENT)
        mark.monitor_table = format->monitor_table;
    if (format->locking_mode != ABSENT)
        mark.lock_stack = format->locking_mode == format->lightweight_locking;
    return mark;
}

static bool dialect_is_sane(const Dialect *dialect) {
    enum { MAX_ALIGNMENT = 256, MAX_SHIFT = 10, MAX_HASH_SHIFT = 11, MAX_KLASS_BYTES = 1024 };
    const CoreOffsets *at = &dialect->at;
    bool lists_classes =
        at->klass.next_link != ABSENT ? at->loader_data.klasses != ABSENT : at->klass.subklass != ABSENT;
    return dialect->alignment >= WORD_BYTES && dialect->alignment <= MAX_ALIGNMENT &&
           __builtin_popcount(dialect->alignment) == 1 && dialect->oops.shift <= MAX_SHIFT &&
           dialect->klasses.shift <= MAX_SHIFT && dialect->mark.hash_shift >= 8 &&
           dialect->mark.hash_shift <= MAX_HASH_SHIFT && dialect->mirror_size_offset < MAX_KLASS_BYTES &&
           lists_classes && (at->instance_klass.fields != ABSENT || at->instance_klass.field_stream != ABSENT);
}

bool dialect_resolve(Vm *vm, GError **error) {
    Dialect *dialect = &vm->dialect;
    const CoreOffsets *at = &dialect->at;
    Reader *reader = vm->reader;
    dialect->version = g_strdup(vm->backend->name);
    if (!vm_bind(vm, version_bindings, &dialect->at, error))
        return false;

    // The mirror's offsets are the last of all this that the VM sets up.
    dialect->mirror_klass_offset = read_u32(reader, at->mirror.klass);
    dialect->mirror_size_offset = read_u32(reader, at->mirror.oop_size);
    if (!read_address(reader, at->collected_heap) || !dialect->mirror_size_offset)
        return reader_check(reader, error) &&
               fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    dialect->major = jdk_of_hotspot_major(read_u32(reader, at->major_version), at->klass.next_link != ABSENT);
    g_autofree char *release = read_c_string(reader, read_address(reader, at->release), 100);
    g_free(dialect->version);
    dialect->version = java_version_of_release(dialect->major, release);
    Format format;
    if (!vm_bind(vm, bindings, &dialect->at, error) || !flags_load(vm, error) ||
        !vm_bind(vm, format_bindings, &format, error))
        return false;

    bool narrow_klass = format.compressed_klasses != 0; // always so since the flag has gone
    dialect->header = is_on(format.compact_headers) ? HEADER_COMPACT : narrow_klass ? HEADER_NARROW : HEADER_WIDE;
    dialect->mark = mark_format_of(dialect, &format);
    dialect->oops = encoding_read(vm, format.compressed_oops, at->oop_base, at->oop_shift);
    dialect->klasses = encoding_read(vm, narrow_klass, at->klass_base, at->klass_shift);
    dialect->reference_bytes = dialect->oops.compressed ? 4 : WORD_BYTES;
    dialect->alignment = format.alignment;
    dialect->flattens_values = is_on(format.flat_arrays) || is_on(format.flat_fields);
    dialect->mirror_in_handle = dialect_field_is_handle(vm, "Klass::_java_mirror");
    dialect->loader_in_handle = dialect_field_is_handle(vm, "ClassLoaderData::_class_loader");
    dialect->unsigned5_excluded = unsigned5_excluded_of_jdk(dialect->major);
    if (!reader_check(reader, error))
        return false;
    return dialect_is_sane(dialect) ||
           fail(error, ERROR_UNSUPPORTED, "the VM in %s (%s) lays out its objects in an unknown way", vm->target->name,
                dialect->version);
}
