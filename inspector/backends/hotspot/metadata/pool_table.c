#include "backends/hotspot/metadata/pool_table.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/attributes.h"
#include "backends/hotspot/metadata/offsets.h"
#include "model/oop.h"

GArray *pool_entries(Vm *vm, const Pool *pool) {
    GArray *table = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(PoolEntry)), pool->length);
    PoolEntry *entries = (PoolEntry *)table->data;
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    for (uint32_t i = pool->length; i-- > 0;) {
        entries[i] = pool_entry(vm, pool, i);
        if (entries[i].tag == TAG_UTF8)
            g_hash_table_insert(by_symbol, GSIZE_TO_POINTER(entries[i].symbol), GUINT_TO_POINTER(i));
    }
    for (PoolEntry *entry = entries; entry < entries + pool->length; entry++)
        if ((entry->tag == TAG_CLASS || entry->tag == TAG_STRING) && !entry->first)
            entry->first = GPOINTER_TO_UINT(g_hash_table_lookup(by_symbol, GSIZE_TO_POINTER(entry->symbol)));
    return table;
}

// Each method is a run of u2: its handle, the number of its arguments, and these. Since JDK 26 the offsets of the runs
// are an array of their own (BSMAttributeEntries, oops/bsmAttribute.hpp). Before that they come first in the same
// array, so that the first offset also tells how many there are.
GPtrArray *pool_bootstrap_methods(Vm *vm, const Pool *pool) {
    const MetadataOffsets *at = metadata_offsets(vm);
    GPtrArray *methods = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (!at)
        return methods;
    bool apart = at->pool.bootstraps != ABSENT;
    Address entries = pool->address + at->pool.bootstraps;
    g_autoptr(GArray) runs = metadata_array_read(
        vm, read_address(vm->reader, apart ? entries + at->bootstraps.methods : pool->address + at->pool.operands),
        sizeof(uint16_t));
    g_autoptr(GArray) offsets = metadata_array_read(
        vm, apart ? read_address(vm->reader, entries + at->bootstraps.offsets) : 0, sizeof(uint32_t));
    const uint16_t *words = (const uint16_t *)runs->data;
    uint64_t next = !apart && runs->len >= 2 ? MIN(load_u32((const uint8_t *)words), runs->len) : 0;
    g_array_append_vals(offsets, words, next / 2);
    for (guint i = 0; i < offsets->len; i++) {
        uint64_t start = g_array_index(offsets, uint32_t, i);
        if (start < next || start + 2 > runs->len || (next = start + 2 + words[start + 1]) > runs->len) {
            reader_fault(vm->reader, "the bootstrap methods of the pool at " ADDRESS_FORMAT " make no sense",
                         pool->address);
            break;
        }
        g_ptr_array_add(methods,
                        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *words), words + start, next - start));
    }
    return methods;
}

static void resolved_mark(GArray *resolutions, uint32_t index) {
    if (index < resolutions->len)
        g_array_index(resolutions, Resolution, index).resolved = true;
}

// Up to JDK 21, ConstantPoolCacheEntry::_indices (oops/cpCache.hpp) has the pool index, and above it the two opcodes
// that have resolved the entry.
static void cache_entries_mark(Vm *vm, const MetadataOffsets *at, const Pool *pool, GArray *resolutions) {
    g_autoptr(GArray) entries = metadata_items_read(
        vm, pool->cache + at->cache.bytes, read_u32(vm->reader, pool->cache + at->cache.length), at->cache.entry_bytes);
    for (guint i = 0; i < entries->len; i++) {
        uint32_t indices = load_u32((uint8_t *)entries->data + i * at->cache.entry_bytes + at->cache.entry_indices);
        if (indices >> 16)
            resolved_mark(resolutions, (uint16_t)indices);
    }
}

static void resolved_entries_mark(Vm *vm, const MetadataOffsets *at, const Pool *pool, CacheKind kind,
                                  GArray *resolutions) {
    __auto_type layout = &at->entries[kind];
    g_autoptr(GArray) entries =
        metadata_array_read(vm, read_address(vm->reader, pool->cache + layout->array), layout->bytes);
    for (guint i = 0; i < entries->len; i++) {
        const uint8_t *entry = (uint8_t *)entries->data + i * layout->bytes;
        if (cache_entry_is_resolved(kind, entry, layout->bytes))
            resolved_mark(resolutions, load_u16(entry + layout->pool_index));
    }
}

static void members_mark(Vm *vm, const MetadataOffsets *at, const Pool *pool, GArray *resolutions) {
    g_autoptr(GArray) flags = metadata_array_read(vm, metadata_pointer(vm, pool->address, at->pool.resolved_flags), 1);
    for (guint i = 0; i < flags->len; i++)
        if (flags->data[i])
            resolved_mark(resolutions, i);
    if (pool->cache && at->cache.entry_bytes != ABSENT)
        cache_entries_mark(vm, at, pool, resolutions);
    for (CacheKind kind = CACHE_FIELD; pool->cache && kind <= CACHE_CALL_SITE; kind++)
        if (at->entries[kind].array != ABSENT)
            resolved_entries_mark(vm, at, pool, kind, resolutions);
}

// The array also holds objects for call sites, for which the map has nothing or no valid index.
static void objects_find(Vm *vm, const Pool *pool, const GArray *entries, GArray *resolutions) {
    g_autoptr(GArray) map = metadata_array_read(vm, pool_reference_map(vm, pool), sizeof(uint16_t));
    Oop references;
    if (map->len == 0 || !oop_read(vm, pool_resolved_references(vm, pool), &references))
        return;
    for (uint32_t i = 0; i < MIN(map->len, references.length); i++) {
        uint16_t index = g_array_index(map, uint16_t, i);
        PoolTag tag = index < entries->len ? g_array_index(entries, PoolEntry, index).tag : TAG_NONE;
        if (tag != TAG_STRING && (tag < TAG_METHOD_HANDLE || tag > TAG_DYNAMIC))
            continue;
        Address object = oop_load(vm, oop_element_address(&references, i));
        g_array_index(resolutions, Resolution, index) = (Resolution){object != 0, object};
    }
}

GArray *pool_resolutions(Vm *vm, const Pool *pool, const GArray *entries) {
    GArray *resolutions = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Resolution)), entries->len);
    const MetadataOffsets *at = metadata_offsets(vm);
    if (!at)
        return resolutions;
    members_mark(vm, at, pool, resolutions);
    objects_find(vm, pool, entries, resolutions);
    for (guint i = 0; i < entries->len; i++)
        if (g_array_index(entries, PoolEntry, i).klass)
            resolved_mark(resolutions, i);
    return resolutions;
}
