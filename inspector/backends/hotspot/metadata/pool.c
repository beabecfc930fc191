#include "backends/hotspot/metadata/pool.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/offsets.h"
#include "model/oop.h"

Pool pool_at(Vm *vm, Address address) {
    const MetadataOffsets *at = metadata_offsets(vm);
    if (!at)
        return (Pool){0};
    Address tags = read_address(vm->reader, address + at->pool.tags);
    uint32_t length = read_u32(vm->reader, address + at->pool.length);
    if (length == 0 || length > UINT16_MAX + 1 || length > read_u32(vm->reader, tags)) {
        reader_fault(vm->reader, "there is no constant pool at " ADDRESS_FORMAT, address);
        return (Pool){0};
    }
    return (Pool){address, tags + sizeof(uint32_t), address + hotspot(vm)->at.pool_bytes,
                  read_address(vm->reader, address + at->pool.cache), length};
}

Pool klass_pool(Vm *vm, const Klass *klass) {
    return pool_at(vm, read_address(vm->reader, klass->address + hotspot(vm)->at.instance_klass.constants));
}

static uint8_t raw_tag(Vm *vm, const Pool *pool, uint32_t index) {
    if (index < pool->length)
        return read_u8(vm->reader, pool->tags + index);
    reader_fault(vm->reader, "the constant pool at " ADDRESS_FORMAT " has no entry %u", pool->address, index);
    return TAG_NONE;
}

static PoolTag tag_decode(Vm *vm, const Pool *pool, uint8_t raw) {
    switch (raw) {
    case TAG_NONE ... TAG_UTF8:
    case TAG_INTEGER ... TAG_NAME_AND_TYPE:
    case TAG_METHOD_HANDLE ... TAG_INVOKE_DYNAMIC:
        return raw;
    case TAG_UNRESOLVED_CLASS:
    case TAG_CLASS_IN_ERROR:
        return TAG_CLASS;
    case TAG_METHOD_HANDLE_IN_ERROR ... TAG_DYNAMIC_IN_ERROR:
        return raw - TAG_METHOD_HANDLE_IN_ERROR + TAG_METHOD_HANDLE;
    default:
        reader_fault(vm->reader, "the constant pool at " ADDRESS_FORMAT " has the unknown tag %u", pool->address, raw);
        return TAG_NONE;
    }
}

PoolTag pool_tag(Vm *vm, const Pool *pool, uint32_t index) {
    return tag_decode(vm, pool, raw_tag(vm, pool, index));
}

static bool tag_expect(Vm *vm, const Pool *pool, uint32_t index, PoolTag tag) {
    if (pool_tag(vm, pool, index) == tag)
        return true;
    reader_fault(vm->reader, "entry %u of the constant pool at " ADDRESS_FORMAT " is of the wrong kind", index,
                 pool->address);
    return false;
}

static uint64_t slot_read(Vm *vm, const Pool *pool, uint32_t index, PoolTag tag) {
    return tag_expect(vm, pool, index, tag) ? read_u64(vm->reader, pool->slots + (Address)index * WORD_BYTES) : 0;
}

// A class entry (oops/constantPool.hpp). JDK 8's CPSlot has the Klass, or its name with the low bit set. The later
// CPKlassSlot has the indices of both.
static void class_decode(Vm *vm, const Pool *pool, uint64_t slot, bool resolved, PoolEntry *entry) {
    uint64_t klasses = metadata_offsets(vm)->pool.resolved_klasses;
    if (klasses == ABSENT) {
        entry->klass = slot & 1 ? 0 : slot;
        entry->symbol = slot & 1 ? slot - 1 : read_address(vm->reader, slot + hotspot(vm)->at.klass.name);
        return;
    }
    entry->first = slot >> 16;
    entry->symbol = slot_read(vm, pool, entry->first, TAG_UTF8);
    if (resolved)
        entry->klass =
            read_address(vm->reader, metadata_array_item(vm, read_address(vm->reader, pool->address + klasses),
                                                         (uint16_t)slot, WORD_BYTES));
}

PoolEntry pool_entry(Vm *vm, const Pool *pool, uint32_t index) {
    uint8_t raw = raw_tag(vm, pool, index);
    PoolEntry entry = {.tag = tag_decode(vm, pool, raw), .failed = raw >= TAG_CLASS_IN_ERROR};
    if (entry.tag == TAG_NONE)
        return entry;
    uint64_t slot = read_u64(vm->reader, pool->slots + (Address)index * WORD_BYTES);
    if (entry.tag == TAG_UTF8 || entry.tag == TAG_STRING) {
        entry.symbol = slot & ~(Address)1; // JDK 11 marks a replaced string in the low bit
    } else if (entry.tag <= TAG_DOUBLE) {
        entry.bits = entry.tag <= TAG_FLOAT ? (uint32_t)slot : slot;
    } else if (entry.tag == TAG_CLASS) {
        class_decode(vm, pool, slot, raw == TAG_CLASS, &entry);
    } else {
        entry.first = slot;
        entry.second = entry.tag == TAG_METHOD_TYPE ? 0 : slot >> 16;
    }
    return entry;
}

const char *pool_utf8(Vm *vm, const Pool *pool, uint32_t index) {
    return symbol_text(vm, slot_read(vm, pool, index, TAG_UTF8));
}

const char *pool_class_name(Vm *vm, const Pool *pool, uint32_t index) {
    return symbol_text(vm, tag_expect(vm, pool, index, TAG_CLASS) ? pool_entry(vm, pool, index).symbol : 0);
}

const char *pool_descriptor(Vm *vm, const Pool *pool, uint32_t index) {
    uint64_t name_and_type = slot_read(vm, pool, pool_entry(vm, pool, index).second, TAG_NAME_AND_TYPE);
    return pool_utf8(vm, pool, (uint16_t)(name_and_type >> 16));
}

uint16_t pool_index_of_cached(Vm *vm, const Pool *pool, CacheKind kind, uint32_t cached) {
    const MetadataOffsets *at = metadata_offsets(vm);
    if (at->entries[kind].array != ABSENT) {
        Address entries = read_address(vm->reader, pool->cache + at->entries[kind].array);
        Address entry = metadata_array_item(vm, entries, cached, at->entries[kind].bytes);
        return read_u16(vm->reader, entry + at->entries[kind].pool_index);
    }
    if (cached < read_u32(vm->reader, pool->cache + at->cache.length))
        return read_u16(vm->reader,
                        pool->cache + at->cache.bytes + cached * at->cache.entry_bytes + at->cache.entry_indices);
    reader_fault(vm->reader, "the pool cache at " ADDRESS_FORMAT " has no entry %u", pool->cache, cached);
    return 0;
}

Address pool_reference_map(Vm *vm, const Pool *pool) {
    const MetadataOffsets *at = metadata_offsets(vm);
    if (!pool->cache)
        return 0;
    return read_address(vm->reader, at->pool.reference_map != ABSENT ? pool->address + at->pool.reference_map
                                                                     : pool->cache + at->cache.reference_map);
}

Address pool_resolved_references(Vm *vm, const Pool *pool) {
    const MetadataOffsets *at = metadata_offsets(vm);
    if (!pool->cache)
        return 0;
    Address handle =
        at->pool.references != ABSENT ? pool->address + at->pool.references : pool->cache + at->cache.references;
    return oop_load_root(vm, handle, true);
}
