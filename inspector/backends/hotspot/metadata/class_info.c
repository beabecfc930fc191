#include "backends/hotspot/metadata/class_info.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/method.h"
#include "backends/hotspot/metadata/offsets.h"

enum { STATE_COUNT = 5 };
static const char *const state_names[STATE_COUNT] = {"loaded", "linked", "initializing", "initialized", "failed"};

// A u2 that older VMs keep in the class and newer ones in its pool.
typedef struct {
    uint64_t in_klass, in_pool;
} MovedField;

typedef struct {
    MovedField major_version, minor_version, source_file, signature;
    uint64_t inner_classes, annotations, debug_extension, class_file;
    uint64_t interfaces, all_interfaces, element;
    uint64_t klass_bytes, vtable_words, itable_words, oop_map_words;
    uint64_t states[STATE_COUNT];
} Offsets;

#define AT(member) offsetof(Offsets, member)

BINDINGS(bindings) = {
    {AT(major_version.in_klass), "?u2 InstanceKlass::_major_version"},
    {AT(major_version.in_pool), SINCE(17) "u2 ConstantPool::_major_version"},
    {AT(minor_version.in_klass), "?u2 InstanceKlass::_minor_version"},
    {AT(minor_version.in_pool), SINCE(17) "u2 ConstantPool::_minor_version"},
    {AT(source_file.in_klass), "?u2 InstanceKlass::_source_file_name_index"},
    {AT(source_file.in_pool), SINCE(17) "u2 ConstantPool::_source_file_name_index"},
    {AT(signature.in_klass), "?u2 InstanceKlass::_generic_signature_index"},
    {AT(signature.in_pool), SINCE(18) "u2 ConstantPool::_generic_signature_index"},
    {AT(inner_classes), SINCE(18) "InstanceKlass::_inner_classes"},
    {AT(annotations), SINCE(18) "InstanceKlass::_annotations"},
    {AT(debug_extension), SINCE(18) "InstanceKlass::_source_debug_extension"},
    {AT(class_file), "?InstanceKlass::_oopvm_class_file"},
    {AT(interfaces), "InstanceKlass::_local_interfaces"},
    {AT(all_interfaces), "InstanceKlass::_transitive_interfaces"},
    {AT(element), "ObjArrayKlass::_element_klass"},
    {AT(klass_bytes), "sizeof InstanceKlass"},
    {AT(vtable_words), "u4 InstanceKlass::_vtable_len"},
    {AT(itable_words), "u4 InstanceKlass::_itable_len"},
    {AT(oop_map_words), "u4 InstanceKlass::_nonstatic_oop_map_size"},
    {AT(states[0]), "InstanceKlass::loaded"},
    {AT(states[1]), "InstanceKlass::linked"},
    {AT(states[2]), "InstanceKlass::being_initialized"},
    {AT(states[3]), "InstanceKlass::fully_initialized"},
    {AT(states[4]), "InstanceKlass::initialization_error"},
    {0},
};

static const PartType class_part = {sizeof(Offsets), bindings, NULL};

// NULL for an array class too.
static const Offsets *instance_offsets(Vm *vm, const Klass *klass) {
    return klass->kind == KLASS_ARRAY ? NULL : vm_part_or_fault(vm, &class_part);
}

// Some VMs have a state of their own between loaded and linked.
const char *klass_state(Vm *vm, const Klass *klass) {
    const Offsets *at = instance_offsets(vm, klass);
    if (!at)
        return NULL;
    uint8_t state = read_u8(vm->reader, klass->address + hotspot(vm)->at.instance_klass.init_state);
    size_t i = STATE_COUNT - 1;
    while (i > 0 && at->states[i] != state)
        i--;
    return state_names[i];
}

const char *klass_kind_name(Vm *vm, const Klass *klass) {
    enum { ACCESS_ANNOTATION = 0x2000, ACCESS_ENUM = 0x4000 };
    if (klass->kind == KLASS_ARRAY)
        return "array";
    uint16_t access = klass_access(vm, klass);
    if (access & ACCESS_INTERFACE)
        return access & ACCESS_ANNOTATION ? "annotation" : "interface";
    const Klass *super = klass_super(vm, klass);
    return access & ACCESS_ENUM ? "enum" : super && g_str_equal(super->name, "java.lang.Record") ? "record" : "class";
}

static uint16_t moved_field_read(Vm *vm, const Klass *klass, const Pool *pool, MovedField field) {
    if (field.in_pool != ABSENT)
        return read_u16(vm->reader, pool->address + field.in_pool);
    return field.in_klass == ABSENT ? 0 : read_u16(vm->reader, klass->address + field.in_klass);
}

ClassInfo class_info_read(Vm *vm, const Klass *klass) {
    const Offsets *at = instance_offsets(vm, klass);
    if (!at)
        return (ClassInfo){0};
    Pool pool = klass_pool(vm, klass);
    return (ClassInfo){
        .pool = pool,
        .major_version = moved_field_read(vm, klass, &pool, at->major_version),
        .minor_version = moved_field_read(vm, klass, &pool, at->minor_version),
        .source_file_index = moved_field_read(vm, klass, &pool, at->source_file),
        .signature_index = moved_field_read(vm, klass, &pool, at->signature),
        .inner_classes = metadata_pointer(vm, klass->address, at->inner_classes),
        .annotations = metadata_pointer(vm, klass->address, at->annotations),
        .debug_extension = metadata_pointer(vm, klass->address, at->debug_extension),
        .class_file = metadata_pointer(vm, klass->address, at->class_file),
    };
}

GPtrArray *klass_interfaces(Vm *vm, const Klass *klass, bool inherited) {
    const Offsets *at = instance_offsets(vm, klass);
    Address array = at ? metadata_pointer(vm, klass->address, inherited ? at->all_interfaces : at->interfaces) : 0;
    g_autoptr(GArray) addresses = metadata_array_read(vm, array, WORD_BYTES);
    GPtrArray *interfaces = g_ptr_array_new();
    const Klass *interface;
    for (guint i = 0; i < addresses->len && (interface = klass_at(vm, g_array_index(addresses, Address, i))); i++)
        g_ptr_array_add(interfaces, (void *)interface);
    return interfaces;
}

const Klass *klass_element(Vm *vm, const Klass *array) {
    const Offsets *at = vm_part_or_fault(vm, &class_part);
    if (!at || array->element_type != TYPE_REFERENCE)
        return NULL;
    return klass_at(vm, read_address(vm->reader, array->address + at->element));
}

// The vtable, the itable and the oop map follow an InstanceKlass (oops/instanceKlass.hpp) in every JDK, and are counted
// in words. Each is empty for an array.
typedef struct {
    Address vtable, itable, oop_map, end;
} Tables;

static Tables tables_locate(Vm *vm, const Klass *klass) {
    const Offsets *at = instance_offsets(vm, klass);
    if (!at)
        return (Tables){0};
    Tables tables = {.vtable = klass->address + at->klass_bytes};
    tables.itable = tables.vtable + (Address)WORD_BYTES * read_u32(vm->reader, klass->address + at->vtable_words);
    tables.oop_map = tables.itable + (Address)WORD_BYTES * read_u32(vm->reader, klass->address + at->itable_words);
    tables.end = tables.oop_map + (Address)WORD_BYTES * read_u32(vm->reader, klass->address + at->oop_map_words);
    return tables;
}

Address instance_klass_end(Vm *vm, const Klass *klass) {
    return tables_locate(vm, klass).end;
}

static GArray *words_read(Vm *vm, Address start, Address end) {
    return metadata_items_read(vm, start, (end - start) / WORD_BYTES, WORD_BYTES);
}

// An array has the vtable of Object.
GArray *klass_vtable(Vm *vm, const Klass *klass) {
    for (int depth = 0; klass && klass->kind == KLASS_ARRAY && depth < MAX_CLASS_DEPTH; depth++)
        klass = klass_super(vm, klass);
    Tables tables = klass ? tables_locate(vm, klass) : (Tables){0};
    return words_read(vm, tables.vtable, tables.itable);
}

// An itable starts with itableOffsetEntries (oops/klassVtable.hpp): an interface and the offset of its methods. A null
// interface ends them.
GArray *klass_itable(Vm *vm, const Klass *klass) {
    Tables tables = tables_locate(vm, klass);
    g_autoptr(GArray) table = words_read(vm, tables.itable, tables.oop_map);
    const uint64_t *words = (const uint64_t *)table->data;
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(ItableSlot));
    uint64_t base = (tables.itable - klass->address) / WORD_BYTES;
    uint64_t next = 0;
    for (guint i = 0; i + 3 < table->len && words[i]; i += 2) {
        const Klass *interface = klass_at(vm, words[i]);
        uint64_t first = (uint32_t)words[i + 1] / WORD_BYTES - base;
        uint64_t end = words[i + 2] ? (uint32_t)words[i + 3] / WORD_BYTES - base : table->len;
        if (!interface || first < next || end < first || end > table->len) {
            reader_fault(vm->reader, "the itable of %s makes no sense", klass->name);
            break;
        }
        for (next = first; next < end; next++)
            g_array_append_vals(slots, &(ItableSlot){interface, next - first, words[next]}, 1);
    }
    return slots;
}

GArray *klass_oop_map(Vm *vm, const Klass *klass) {
    _Static_assert(sizeof(OopMapBlock) == WORD_BYTES, "a block is a word");
    Tables tables = tables_locate(vm, klass);
    return words_read(vm, tables.oop_map, tables.end);
}
