#include "backends/hotspot/hotspot.h"

#include "backends/hotspot/flags.h"
#include "model/basic_type.h"

#define IN_TABLES(member) offsetof(SchemaTables, member)

static const struct {
    size_t member;
    const char *name;
} table_exports[] = {
    {IN_TABLES(fields.first), "Structs"},
    {IN_TABLES(fields.stride), "StructEntryArrayStride"},
    {IN_TABLES(fields.type_name), "StructEntryTypeNameOffset"},
    {IN_TABLES(fields.field_name), "StructEntryFieldNameOffset"},
    {IN_TABLES(fields.type_string), "StructEntryTypeStringOffset"},
    {IN_TABLES(fields.is_static), "StructEntryIsStaticOffset"},
    {IN_TABLES(fields.offset), "StructEntryOffsetOffset"},
    {IN_TABLES(fields.address), "StructEntryAddressOffset"},
    {IN_TABLES(types.first), "Types"},
    {IN_TABLES(types.stride), "TypeEntryArrayStride"},
    {IN_TABLES(types.name), "TypeEntryTypeNameOffset"},
    {IN_TABLES(types.superclass), "TypeEntrySuperclassNameOffset"},
    {IN_TABLES(types.size), "TypeEntrySizeOffset"},
    {IN_TABLES(constants[0].first), "IntConstants"},
    {IN_TABLES(constants[0].stride), "IntConstantEntryArrayStride"},
    {IN_TABLES(constants[0].name), "IntConstantEntryNameOffset"},
    {IN_TABLES(constants[0].value), "IntConstantEntryValueOffset"},
    {IN_TABLES(constants[1].first), "LongConstants"},
    {IN_TABLES(constants[1].stride), "LongConstantEntryArrayStride"},
    {IN_TABLES(constants[1].name), "LongConstantEntryNameOffset"},
    {IN_TABLES(constants[1].value), "LongConstantEntryValueOffset"},
};

static bool tables_locate(Vm *vm, SchemaTables *tables, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(table_exports); i++) {
        g_autofree char *name = g_strconcat("gHotSpotVM", table_exports[i].name, NULL);
        Address variable = hotspot(vm)->find_export(vm, name);
        if (!variable)
            return reader_check(vm->reader, error) &&
                   fail(error, ERROR_UNSUPPORTED, "the VM in %s does not export %s, so it is not a full HotSpot",
                        vm->target->name, name);
        read_bytes(vm->reader, variable, (char *)tables + table_exports[i].member, sizeof(uint64_t));
    }
    // The dynamic linker has not yet relocated the library, or run its initialisers.
    if (!tables->fields.first || !tables->fields.stride || !tables->constants[1].stride)
        return fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    return reader_check(vm->reader, error);
}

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

// The values that determine the layout of object headers and references.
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

bool field_is_handle(Vm *vm, const char *field) {
    const SchemaField *exported = schema_field(hotspot(vm)->schema, field);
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
static MarkFormat mark_format_of(unsigned jdk, const Format *bound) {
    MarkFormat mark = mark_format_of_jdk(jdk, is_on(bound->compact_headers));
    mark.hash_shift = bound->hash_shift;
    mark.has_bias = bound->biased_pattern != ABSENT;
    if (bound->monitor_table != ABSENT)
        mark.monitor_table = bound->monitor_table;
    if (bound->locking_mode != ABSENT)
        mark.lock_stack = bound->locking_mode == bound->lightweight_locking;
    return mark;
}

static bool format_is_sane(const ObjectFormat *format, const CoreOffsets *at) {
    enum { MAX_ALIGNMENT = 256, MAX_SHIFT = 10, MAX_HASH_SHIFT = 11, MAX_KLASS_BYTES = 1024 };
    bool lists_classes =
        at->klass.next_link != ABSENT ? at->loader_data.klasses != ABSENT : at->klass.subklass != ABSENT;
    return format->alignment >= WORD_BYTES && format->alignment <= MAX_ALIGNMENT &&
           __builtin_popcount(format->alignment) == 1 && format->oops.shift <= MAX_SHIFT &&
           format->klasses.shift <= MAX_SHIFT && format->mark.hash_shift >= 8 &&
           format->mark.hash_shift <= MAX_HASH_SHIFT && format->mirror_size_offset < MAX_KLASS_BYTES && lists_classes &&
           (at->instance_klass.fields != ABSENT || at->instance_klass.field_stream != ABSENT);
}

static bool version_read(Vm *vm, GError **error) {
    HotSpot *self = hotspot(vm);
    const CoreOffsets *at = &self->at;
    Reader *reader = vm->reader;
    vm->version = g_strdup(vm->backend->name);
    if (!vm_bind(vm, version_bindings, &self->at, error))
        return false;
    // The VM initialises the mirror's offsets after all the other values read here.
    vm->format.mirror_klass_offset = read_u32(reader, at->mirror.klass);
    vm->format.mirror_size_offset = read_u32(reader, at->mirror.oop_size);
    if (!read_address(reader, at->collected_heap) || !vm->format.mirror_size_offset)
        return reader_check(reader, error) &&
               fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    self->jdk = jdk_of_hotspot_major(read_u32(reader, at->major_version), at->klass.next_link != ABSENT);
    for (JdkTrait trait = 0; trait < JDK_TRAIT_COUNT; trait++)
        self->traits[trait] = jdk_trait_of(self->jdk, trait);
    g_autofree char *release = read_c_string(reader, read_address(reader, at->release), 100);
    g_free(vm->version);
    vm->version = java_version_of_release(self->jdk, release);
    if (self->jdk > NEWEST_JDK)
        vm->untested = g_strdup_printf("JDK %u is newer than %d, the last on which this oopscope was tested.",
                                       self->jdk, NEWEST_JDK);
    return true;
}

bool hotspot_open(Vm *vm, Address (*find_export)(Vm *vm, const char *name), GError **error) {
    HotSpot *self = hotspot(vm);
    self->find_export = find_export;
    self->parts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->symbol = g_string_new(NULL);
    SchemaTables tables;
    Format bound;
    if (!tables_locate(vm, &tables, error) || !(self->schema = schema_load(vm->reader, &tables, error)) ||
        !version_read(vm, error) || !vm_bind(vm, bindings, &self->at, error) || !flags_load(vm, error) ||
        !vm_bind(vm, format_bindings, &bound, error))
        return false;

    ObjectFormat *format = &vm->format;
    bool narrow_klass = bound.compressed_klasses != 0; // always so since the flag has gone
    format->header = is_on(bound.compact_headers) ? HEADER_COMPACT : narrow_klass ? HEADER_NARROW : HEADER_WIDE;
    format->mark = mark_format_of(self->jdk, &bound);
    format->oops = encoding_read(vm, bound.compressed_oops, self->at.oop_base, self->at.oop_shift);
    format->klasses = encoding_read(vm, narrow_klass, self->at.klass_base, self->at.klass_shift);
    format->reference_bytes = format->oops.compressed ? 4 : WORD_BYTES;
    format->alignment = bound.alignment;
    format->has_filler_classes = jdk_trait(vm, TRAIT_FILLER_CLASSES);
    self->flattens_values = is_on(bound.flat_arrays) || is_on(bound.flat_fields);
    self->mirror_in_handle = field_is_handle(vm, "Klass::_java_mirror");
    self->loader_in_handle = field_is_handle(vm, "ClassLoaderData::_class_loader");
    return reader_check(vm->reader, error) &&
           (format_is_sane(format, &self->at) ||
            fail(error, ERROR_UNSUPPORTED, "the VM in %s (%s) lays out its objects in an unknown way", vm->target->name,
                 vm->version));
}

void hotspot_close(Vm *vm) {
    HotSpot *self = hotspot(vm);
    g_clear_pointer(&self->schema, schema_free);
    g_clear_pointer(&self->flags, g_array_unref);
    g_clear_pointer(&self->parts, g_hash_table_unref);
    if (self->symbol)
        g_string_free(self->symbol, TRUE);
    g_clear_pointer(&self->flags_by_name, g_hash_table_unref);
}
