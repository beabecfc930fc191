#include "backends/hotspot/metadata/attributes.h"

#include "backends/hotspot/metadata/offsets.h"
#include "backends/oopvm/backend.h"
#include "base/bytes.h"

// A field entry starts with its holder and a call site with its method. A virtual call needs no method, so a method
// entry is told by the two bytes at its end, which name the instructions that have resolved it.
bool cache_entry_is_resolved(CacheKind kind, const uint8_t *entry, size_t bytes) {
    return kind == CACHE_METHOD ? load_u16(entry + bytes - 2) != 0 : load_u64(entry) != 0;
}

typedef struct {
    uint64_t nest_host, nest_members, permitted_subclasses, record_components;
} AttributeOffsets;

// These lie between two exported fields of InstanceKlass, whose distance tells which of them there are.
static bool attributes_locate(Vm *vm, void *part, GError **error) {
    enum { WITHOUT_NESTS = 8, WITH_NESTS = 32, WITH_RECORDS = 40 };
    AttributeOffsets *at = part;
    *at = (AttributeOffsets){ABSENT, ABSENT, ABSENT, ABSENT};
    uint64_t inner = schema_lookup(vm->schema, "InstanceKlass::_inner_classes");
    uint64_t distance = schema_lookup(vm->schema, "InstanceKlass::_source_debug_extension") - inner;
    uint64_t itable_words = schema_lookup(vm->schema, "InstanceKlass::_itable_len");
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

// 0 for the empty array that stands for no attribute.
static Address class_list_check(Vm *vm, const Pool *pool, Address array) {
    g_autoptr(GArray) indices = metadata_array_read(vm, array, sizeof(uint16_t));
    for (guint i = 0; i < indices->len; i++)
        pool_class_name(vm, pool, g_array_index(indices, uint16_t, i));
    return indices->len ? array : 0;
}

HiddenAttributes hidden_attributes_read(Vm *vm, const Klass *klass, const ClassInfo *info) {
    const AttributeOffsets *at = vm_part_or_fault(vm, &attributes_part);
    if (!at)
        return (HiddenAttributes){0};
    struct {
        Address of_class, of_fields, of_class_types, of_field_types;
    } annotations = {0};
    if (info->annotations)
        read_bytes(vm->reader, info->annotations, &annotations, sizeof annotations);
    HiddenAttributes found = {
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

// Older VMs keep a count of the component's attributes before its signature, where newer ones end in padding.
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

enum { MAX_CHUNKS = 1 << 20, MAX_CHUNK_WORDS = 1 << 27 };

// Up to JDK 15 a chunk starts with its own header. Returns the words in use along a list, or -1.
static int64_t embedded_chunks_sum(Vm *vm, Address first) {
    struct {
        uint64_t words;
        Address next, previous, container, top;
    } chunk = {.next = first};
    int64_t used = 0;
    for (int count = 0; chunk.next; count++) {
        Address at = chunk.next;
        if (count == MAX_CHUNKS || !reader_try(vm->reader, at, &chunk, sizeof chunk) || chunk.words > MAX_CHUNK_WORDS ||
            chunk.top - at > chunk.words * WORD_BYTES)
            return -1;
        used += (int64_t)((chunk.top - at) / WORD_BYTES);
    }
    return used;
}

// Later the header lies apart.
static int64_t detached_chunks_sum(Vm *vm, Address first) {
    struct {
        Address base;
        uint64_t used_words, committed_words;
        int8_t level;
        uint8_t state;
        Address node, previous, next;
    } chunk = {.next = first};
    enum { IN_USE = 1 };
    int64_t used = 0;
    for (int count = 0; chunk.next; count++) {
        if (count == MAX_CHUNKS || !reader_try(vm->reader, chunk.next, &chunk, sizeof chunk) || chunk.state != IN_USE ||
            chunk.used_words > chunk.committed_words || chunk.committed_words > MAX_CHUNK_WORDS)
            return -1;
        used += (int64_t)chunk.used_words;
    }
    return used;
}

// Where a loader's two arenas, for Klasses and for the rest, are in its metaspace, and their lists of chunks in them.
typedef struct {
    unsigned from_version, arenas, first_list, list_count;
    int64_t (*sum)(Vm *vm, Address first);
} ArenaLayout;

static const ArenaLayout arena_layouts[] = {
    {24, 16, 24, 1, detached_chunks_sum}, {22, 16, 16, 1, detached_chunks_sum}, // MetaspaceArena has lost _lock, and
                                                                                // has yet to get its alignment
    {16, 16, 24, 1, detached_chunks_sum}, {11, 16, 16, 1, embedded_chunks_sum}, {0, 0, 16, 4, embedded_chunks_sum},
};

static int64_t arena_words(Vm *vm, const ArenaLayout *layout, Address arena) {
    int64_t total = 0;
    for (Address i = 0; arena && i < layout->list_count; i++) {
        Address first;
        int64_t words = reader_try(vm->reader, arena + layout->first_list + i * WORD_BYTES, &first, sizeof first)
                            ? layout->sum(vm, first)
                            : -1;
        if (words < 0)
            return -1;
        total += words;
    }
    return total;
}

int64_t loader_data_metaspace_bytes(Vm *vm, Address loader_data) {
    enum { METASPACE_OFFSET = 16 };
    struct oopvm_segment segment;
    if (oopvm_header_read(vm, &segment)) // it has one loader
        return (int64_t)segment.metaspace_used;
    const ArenaLayout *layout = arena_layouts;
    while (layout->from_version > vm->dialect.major)
        layout++;
    Address metaspace = read_address(vm->reader, loader_data + METASPACE_OFFSET);
    Address arenas[2] = {0};
    if (metaspace && !reader_try(vm->reader, metaspace + layout->arenas, arenas, sizeof arenas))
        return -1;
    int64_t other = arena_words(vm, layout, arenas[0]);
    int64_t klasses = arena_words(vm, layout, arenas[1]);
    return other < 0 || klasses < 0 ? -1 : (other + klasses) * WORD_BYTES;
}
