#include "backends/hotspot/metadata/attributes.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/offsets.h"
#include "base/bytes.h"

// ResolvedFieldEntry starts with _field_holder, and ResolvedIndyEntry with _method. A virtual call needs no method, so
// ResolvedMethodEntry is judged by its last two bytes, _bytecode1 and _bytecode2 (oops/resolved*Entry.hpp, JDK 21 on).
bool cache_entry_is_resolved(CacheKind kind, const uint8_t *entry, size_t bytes) {
    return kind == CACHE_METHOD ? load_u16(entry + bytes - 2) != 0 : load_u64(entry) != 0;
}

typedef struct {
    uint64_t nest_host, nest_members, permitted_subclasses, record_components;
} AttributeOffsets;

// InstanceKlass (oops/instanceKlass.hpp) has _nest_members and _nest_host_index since JDK 11, and _permitted_subclasses
// and _record_components in 17 and later. The distance between two exported fields tells which of them there are.
static bool attributes_locate(Vm *vm, void *part, GError **error) {
    enum { WITHOUT_NESTS = 8, WITH_NESTS = 32, WITH_RECORDS = 40 };
    AttributeOffsets *at = part;
    *at = (AttributeOffsets){ABSENT, ABSENT, ABSENT, ABSENT};
    uint64_t inner = schema_lookup(hotspot(vm)->schema, "InstanceKlass::_inner_classes");
    uint64_t distance = schema_lookup(hotspot(vm)->schema, "InstanceKlass::_source_debug_extension") - inner;
    uint64_t itable_words = schema_lookup(hotspot(vm)->schema, "InstanceKlass::_itable_len");
    if (inner == ABSENT || distance == WITHOUT_NESTS)
        return true;
    if (distance == WITH_NESTS)
        *at = (AttributeOffsets){inner + 16, inner + 8, ABSENT, ABSENT};
    else if (distance == WITH_RECORDS)
        *at = (AttributeOffsets){itable_words + 4, inner + 8, inner + 24, inner + 32};
    else
        return fail(error, ERROR_UNSUPPORTED, "this VM keeps a class's nest and record attributes in an unknown way");
    return true;
}

static const PartType attributes_part = {sizeof(AttributeOffsets), NULL, attributes_locate};

// Returns 0 for the empty array, which means that the attribute is absent.
static Address class_list_check(Vm *vm, const Pool *pool, Address array) {
    g_autoptr(GArray) indices = metadata_array_read(vm, array, sizeof(uint16_t));
    for (guint i = 0; i < indices->len; i++)
        pool_class_name(vm, pool, g_array_index(indices, uint16_t, i));
    return indices->len ? array : 0;
}

ClassAttributes class_attributes_read(Vm *vm, const Klass *klass, const ClassInfo *info) {
    const AttributeOffsets *at = vm_part_or_fault(vm, &attributes_part);
    if (!at)
        return (ClassAttributes){0};
    struct { // Annotations (oops/annotations.hpp), in every JDK
        Address of_class, of_fields, of_class_types, of_field_types;
    } annotations = {0};
    if (info->annotations)
        read_bytes(vm->reader, info->annotations, &annotations, sizeof annotations);
    ClassAttributes found = {
        .nest_host = at->nest_host == ABSENT ? 0 : read_u16(vm->reader, klass->address + at->nest_host),
        .nest_members = class_list_check(vm, &info->pool, metadata_pointer(vm, klass->address, at->nest_members)),
        .permitted_subclasses =
            class_list_check(vm, &info->pool, metadata_pointer(vm, klass->address, at->permitted_subclasses)),
        .record_components = metadata_pointer(vm, klass->address, at->record_components),
        .annotations = annotations.of_class,
        .type_annotations = annotations.of_class_types,
        .field_annotations = annotations.of_fields,
        .field_type_annotations = annotations.of_field_types,
    };
    if (found.nest_host)
        pool_class_name(vm, &info->pool, found.nest_host);
    return found;
}

// RecordComponent (oops/recordComponent.hpp), since JDK 14. Older VMs keep _attributes_count before
// _generic_signature_index, where newer ones end in padding.
RecordComponent record_component_read(Vm *vm, const Pool *pool, Address address) {
    struct {
        Address annotations, type_annotations;
        uint16_t name, descriptor, third, fourth;
    } stored;
    read_bytes(vm->reader, address, &stored, sizeof stored);
    bool third_counts = stored.fourth || stored.third == !!stored.annotations + !!stored.type_annotations;
    if (third_counts && !stored.fourth && pool_tag(vm, pool, stored.third) == TAG_UTF8)
        third_counts = !strchr(pool_utf8(vm, pool, stored.third), ';');
    RecordComponent component = {stored.name, stored.descriptor, third_counts ? stored.fourth : stored.third,
                                 stored.annotations, stored.type_annotations};
    pool_utf8(vm, pool, component.name_index);
    pool_utf8(vm, pool, component.descriptor_index);
    if (component.signature_index)
        pool_utf8(vm, pool, component.signature_index);
    return component;
}
