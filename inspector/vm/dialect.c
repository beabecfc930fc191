#include "vm/dialect.h"

#include "vm/flags.h"
#include "vm/hidden/versions.h"
#include "vm/vm.h"

#define AT(member) offsetof(CoreOffsets, member)

static const Binding bindings[] = {
    {AT(major_version), "Abstract_VM_Version::_vm_major_version"},
    {AT(release), "Abstract_VM_Version::_s_vm_release"},
    {AT(java_command), "?Arguments::_java_command"},
    {AT(oop_base), "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base"},
    {AT(oop_shift), "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift"},
    {AT(klass_base),
     "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|Universe::_narrow_klass._base"},
    {AT(klass_shift),
     "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|Universe::_narrow_klass._shift"},
    {AT(collected_heap), "Universe::_collectedHeap"},
    {AT(object_klass), "?vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]|"
                       "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]"},
    {AT(vm_symbols), "Symbol::_vm_symbols[0]|Symbol::_vm_symbols|vmSymbols::_symbols[0]"},
    {AT(klass.layout_helper), "Klass::_layout_helper"},
    {AT(klass.name), "Klass::_name"},
    {AT(klass.super), "Klass::_super"},
    {AT(klass.java_mirror), "Klass::_java_mirror"},
    {AT(klass.loader_data), "InstanceKlass::_class_loader_data"},
    {AT(klass.primary_supers), "Klass::_primary_supers[0]"},
    {AT(klass.next_link), "?Klass::_next_link"},
    {AT(klass.subklass), "?Klass::_subklass"},
    {AT(klass.next_sibling), "?Klass::_next_sibling"},
    {AT(klass.access_flags), "Klass::_access_flags"},
    {AT(instance_klass.constants), "InstanceKlass::_constants"},
    {AT(instance_klass.fields), "?InstanceKlass::_fields"},
    {AT(instance_klass.field_stream), "?InstanceKlass::_fieldinfo_stream"},
    {AT(instance_klass.java_fields_count), "?InstanceKlass::_java_fields_count"},
    {AT(instance_klass.init_state), "InstanceKlass::_init_state"},
    {AT(symbol.length), "Symbol::_length"},
    {AT(symbol.body), "Symbol::_body|Symbol::_body[0]"},
    {AT(loader_data.head), "ClassLoaderDataGraph::_head"},
    {AT(loader_data.next), "ClassLoaderData::_next"},
    {AT(loader_data.klasses), "?ClassLoaderData::_klasses"},
    {AT(loader_data.class_loader), "ClassLoaderData::_class_loader"},
    {AT(mirror.klass), "java_lang_Class::_klass_offset"},
    {AT(mirror.oop_size), "java_lang_Class::_oop_size_offset"},
    {AT(pool_bytes), "sizeof ConstantPool"},
    {AT(bottom_klass), "ObjArrayKlass::_bottom_klass"},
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

static MarkFormat mark_format_read(Vm *vm) {
    const Schema *schema = vm->schema;
    uint64_t lightweight = schema_lookup(schema, "LM_LIGHTWEIGHT");
    MarkFormat usual = mark_format_of_jdk(vm->dialect.major, vm->dialect.header == HEADER_COMPACT);
    return (MarkFormat){
        .hash_shift = schema_lookup(schema, "markWord::hash_shift|markOopDesc::hash_shift"),
        .has_bias = schema_lookup(schema, "markWord::biased_lock_pattern|markOopDesc::biased_lock_pattern") != ABSENT,
        .has_self_forwarding = usual.has_self_forwarding,
        .holds_klass = usual.holds_klass,
        .monitor_table = flag_number(vm, "UseObjectMonitorTable", 0) != 0,
        .lock_stack = lightweight != ABSENT && flag_number(vm, "LockingMode", lightweight) == lightweight,
    };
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
    if (!schema_bind(vm->schema, bindings, &dialect->at, error))
        return false;

    // The mirror's offsets are the last of all this that the VM sets up.
    dialect->mirror_klass_offset = read_u32(reader, at->mirror.klass);
    dialect->mirror_size_offset = read_u32(reader, at->mirror.oop_size);
    if (!read_address(reader, at->collected_heap) || !dialect->mirror_size_offset)
        return reader_check(reader, error) &&
               fail(error, ERROR_STARTING, "the JVM in %s is still starting; try again in a moment", vm->target->name);
    if (!flags_load(vm, error))
        return false;

    dialect->major = jdk_of_hotspot_major(read_u32(reader, at->major_version), at->klass.next_link != ABSENT);
    g_autofree char *release = read_c_string(reader, read_address(reader, at->release), 100);
    dialect->version = java_version_of_release(dialect->major, release);
    bool compact = flag_number(vm, "UseCompactObjectHeaders", 0);
    bool narrow_klass = flag_number(vm, "UseCompressedClassPointers", 1);
    dialect->header = compact ? HEADER_COMPACT : narrow_klass ? HEADER_NARROW : HEADER_WIDE;
    dialect->mark = mark_format_read(vm);
    dialect->oops = encoding_read(vm, flag_number(vm, "UseCompressedOops", 0), at->oop_base, at->oop_shift);
    dialect->klasses = encoding_read(vm, narrow_klass, at->klass_base, at->klass_shift);
    dialect->reference_bytes = dialect->oops.compressed ? 4 : WORD_BYTES;
    dialect->alignment = flag_number(vm, "ObjectAlignmentInBytes", WORD_BYTES);
    dialect->mirror_in_handle = dialect_field_is_handle(vm, "Klass::_java_mirror");
    dialect->loader_in_handle = dialect_field_is_handle(vm, "ClassLoaderData::_class_loader");
    dialect->unsigned5_excluded = at->instance_klass.field_stream != ABSENT;
    if (!reader_check(reader, error))
        return false;
    return dialect_is_sane(dialect) ||
           fail(error, ERROR_UNSUPPORTED, "the VM in %s (%s) lays out its objects in an unknown way", vm->target->name,
                dialect->version);
}
