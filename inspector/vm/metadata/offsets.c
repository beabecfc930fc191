#include "vm/metadata/offsets.h"

#include "vm/metadata/pool.h"

#define AT(member) offsetof(MetadataOffsets, member)

static const Binding bindings[] = {
    {AT(pool.tags), "ConstantPool::_tags"},
    {AT(pool.cache), "ConstantPool::_cache"},
    {AT(pool.holder), "ConstantPool::_pool_holder"},
    {AT(pool.operands), "ConstantPool::_operands"},
    {AT(pool.length), "ConstantPool::_length"},
    {AT(pool.resolved_klasses), "?ConstantPool::_resolved_klasses"},
    {AT(pool.resolved_flags), "?ConstantPool::_oopvm_resolved"},
    {AT(pool.references), "?ConstantPool::_resolved_references"},
    {AT(pool.reference_map), "?ConstantPool::_reference_map"},
    {AT(cache.bytes), "sizeof ConstantPoolCache"},
    {AT(cache.length), "?ConstantPoolCache::_length"},
    {AT(cache.references), "?ConstantPoolCache::_resolved_references"},
    {AT(cache.reference_map), "?ConstantPoolCache::_reference_map"},
    {AT(cache.entry_bytes), "?sizeof ConstantPoolCacheEntry"},
    {AT(cache.entry_indices), "?ConstantPoolCacheEntry::_indices"},
    {AT(entries[CACHE_FIELD].array), "?ConstantPoolCache::_resolved_field_entries"},
    {AT(entries[CACHE_FIELD].bytes), "?sizeof ResolvedFieldEntry"},
    {AT(entries[CACHE_FIELD].pool_index), "?ResolvedFieldEntry::_cpool_index"},
    {AT(entries[CACHE_METHOD].array), "?ConstantPoolCache::_resolved_method_entries"},
    {AT(entries[CACHE_METHOD].bytes), "?sizeof ResolvedMethodEntry"},
    {AT(entries[CACHE_METHOD].pool_index), "?ResolvedMethodEntry::_cpool_index"},
    {AT(entries[CACHE_CALL_SITE].array), "?ConstantPoolCache::_resolved_indy_entries"},
    {AT(entries[CACHE_CALL_SITE].bytes), "?sizeof ResolvedIndyEntry"},
    {AT(entries[CACHE_CALL_SITE].pool_index), "?ResolvedIndyEntry::_cpool_index"},
    {AT(method.constant), "Method::_constMethod"},
    {AT(method.access), "Method::_access_flags"},
    {AT(method.code), "?Method::_code"},
    {AT(constant.bytes), "sizeof ConstMethod"},
    {AT(constant.pool), "ConstMethod::_constants"},
    {AT(constant.words), "ConstMethod::_constMethod_size"},
    {AT(constant.flags), "ConstMethod::_flags|ConstMethod::_flags._flags"},
    {AT(constant.code_size), "ConstMethod::_code_size"},
    {AT(constant.name), "ConstMethod::_name_index"},
    {AT(constant.descriptor), "ConstMethod::_signature_index"},
    {AT(constant.max_stack), "ConstMethod::_max_stack"},
    {AT(constant.max_locals), "ConstMethod::_max_locals"},
    {AT(constant.parameter_slots), "ConstMethod::_size_of_parameters"},
    {AT(constant.stack_map), "?ConstMethod::_stackmap_data"},
    {AT(klass.methods), "InstanceKlass::_methods"},
    {AT(klass.method_ordering), "?InstanceKlass::_method_ordering"},
    {AT(klass.breakpoints), "?InstanceKlass::_breakpoints"},
    {AT(breakpoint.opcode), "?BreakpointInfo::_orig_bytecode"},
    {AT(breakpoint.bci), "?BreakpointInfo::_bci"},
    {AT(breakpoint.name), "?BreakpointInfo::_name_index"},
    {AT(breakpoint.descriptor), "?BreakpointInfo::_signature_index"},
    {AT(breakpoint.next), "?BreakpointInfo::_next"},
    {0},
};

const PartType metadata_part = {sizeof(MetadataOffsets), bindings, NULL};

// The items follow an int, at their own alignment.
static Address array_items(Address array, unsigned item_bytes) {
    return array + (item_bytes < WORD_BYTES ? sizeof(uint32_t) : WORD_BYTES);
}

GArray *metadata_items_read(Vm *vm, Address first, uint32_t count, unsigned item_bytes) {
    enum { MAX_BYTES = 64 << 20 };
    GArray *items = g_array_new(FALSE, FALSE, item_bytes);
    if ((uint64_t)count * item_bytes > MAX_BYTES)
        reader_fault(vm->reader, "the table at " ADDRESS_FORMAT " cannot have %u items", first, count);
    else if (count && !read_bytes(vm->reader, first, g_array_set_size(items, count)->data, (size_t)count * item_bytes))
        g_array_set_size(items, 0);
    return items;
}

GArray *metadata_array_read(Vm *vm, Address array, unsigned item_bytes) {
    return metadata_items_read(vm, array_items(array, item_bytes), array ? read_u32(vm->reader, array) : 0, item_bytes);
}

Address metadata_array_item(Vm *vm, Address array, uint32_t index, unsigned item_bytes) {
    if (index < read_u32(vm->reader, array))
        return array_items(array, item_bytes) + (Address)index * item_bytes;
    reader_fault(vm->reader, "the array at " ADDRESS_FORMAT " has no item %u", array, index);
    return 0;
}
