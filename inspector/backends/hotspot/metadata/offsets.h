// Where the VM keeps the parts of pools and methods. For the decoders of this folder.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "model/klass.h"

// The tags that HotSpot adds.
enum {
    TAG_UNRESOLVED_CLASS = 100,
    TAG_CLASS_IN_ERROR = 103,
    TAG_METHOD_HANDLE_IN_ERROR,
    TAG_METHOD_TYPE_IN_ERROR,
    TAG_DYNAMIC_IN_ERROR,
};

// ConstMethod's flags.
enum {
    HAS_LINES = 0x1,
    HAS_THROWS = 0x2,
    HAS_LOCALS = 0x4,
    HAS_HANDLERS = 0x8,
    HAS_SIGNATURE = 0x10,
    HAS_PARAMETERS = 0x20,
    IS_OVERPASS = 0x40,
    HAS_FIRST_ANNOTATIONS = 0x80, // and a further bit for each AnnotationKind
};

// Members that only some VMs have are ABSENT in the others.
typedef struct {
    struct {
        uint64_t tags, cache, holder, operands, bootstraps, length, resolved_klasses, resolved_flags;
        uint64_t references, reference_map; // JDK 8 keeps these two here, later VMs in the cache
    } pool;
    struct {
        uint64_t offsets, methods;
    } bootstraps;
    struct {
        uint64_t bytes, length, references, reference_map;
        uint64_t entry_bytes, entry_indices; // up to JDK 21: one kind of entry, right after the cache
    } cache;
    struct {
        uint64_t array, bytes, pool_index;
    } entries[3]; // by CacheKind
    struct {
        uint64_t constant, access, code;
    } method;
    struct {
        uint64_t bytes, pool, words, flags, code_size, name, descriptor, max_stack, max_locals, parameter_slots;
        uint64_t stack_map;
    } constant;
    struct {
        uint64_t methods, method_ordering, breakpoints;
    } klass;
    struct {
        uint64_t opcode, bci, name, descriptor, next;
    } breakpoint;
} MetadataOffsets;

extern const PartType metadata_part;

// NULL, with a fault, if the VM does not export them.
static inline const MetadataOffsets *metadata_offsets(Vm *vm) {
    return vm_part_or_fault(vm, &metadata_part);
}

// A copy of one of the VM's Array<T>. It is empty for a null address, and after a fault.
GArray *metadata_array_read(Vm *vm, Address array, unsigned item_bytes);

// The address of one item; 0, with a fault, if there is no such item.
Address metadata_array_item(Vm *vm, Address array, uint32_t index, unsigned item_bytes);

// A copy of `count` items at any address. It is empty after a fault.
GArray *metadata_items_read(Vm *vm, Address first, uint32_t count, unsigned item_bytes);

// The pointer in a field of a structure; 0 if the field is ABSENT.
static inline Address metadata_pointer(Vm *vm, Address structure, uint64_t field) {
    return field == ABSENT ? 0 : read_address(vm->reader, structure + field);
}
