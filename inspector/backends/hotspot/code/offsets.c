#include "backends/hotspot/code/offsets.h"

#include "backends/hotspot/ctype.h"

#include "backends/hotspot/code/blob_details.h"
#include "model/oop.h"

#define AT(member) offsetof(CodeOffsets, member)

BINDINGS(bindings) = {
    {AT(heap), "?static CodeCache::_heap"},
    {AT(heaps), SINCE(9) "static CodeCache::_heaps"},
    {AT(array_length), "u4 GrowableArrayBase::_len|u4 GenericGrowableArray::_len"},
    {AT(array_data), "GrowableArray<int>::_data"},
    {AT(code_heap.memory), "CodeHeap::_memory"},
    {AT(code_heap.segment_map), "CodeHeap::_segmap"},
    {AT(code_heap.segment_shift), "u4 CodeHeap::_log2_segment_size"},
    {AT(code_heap.low), "VirtualSpace::_low"},
    {AT(code_heap.high), "VirtualSpace::_high"},
    {AT(code_heap.high_boundary), "VirtualSpace::_high_boundary"},
    {AT(block.bytes), "sizeof HeapBlock"},
    {AT(block.length), "u4 HeapBlock::Header::_length"},
    {AT(block.used), "u1 HeapBlock::Header::_used"},
    {AT(blob.name), "CodeBlob::_name"},
    {AT(blob.size), "u4 CodeBlob::_size"},
    {AT(blob.header_size), "u2 CodeBlob::_header_size"},
    {AT(blob.frame_words), "u4 CodeBlob::_frame_size"},
    {AT(blob.oop_maps), "CodeBlob::_oop_maps"},
    {AT(blob.must_visit_arguments), "u1 RuntimeStub::_caller_must_gc_arguments"},
    {AT(blob.content_begin), "?CodeBlob::_content_begin"},
    {AT(blob.content_offset), SINCE(23) "u4 CodeBlob::_content_offset"},
    {AT(blob.code_begin), "?CodeBlob::_code_begin"},
    {AT(blob.code_offset), SINCE(23) "u4 CodeBlob::_code_offset"},
    {AT(blob.data_offset), "u4 CodeBlob::_data_offset"},
    {AT(blob.mutable_data), SINCE(25) "CodeBlob::_mutable_data"},
    {AT(blob.relocation_size), SINCE(23) "u4 CodeBlob::_relocation_size"},
    {AT(blob.kind), SINCE(25) "u1 CodeBlob::_kind"},
    {AT(kinds.nmethod), SINCE(25) "CodeBlobKind::Nmethod"},
    {AT(kinds.upcall), SINCE(25) "CodeBlobKind::Upcall"},
    {AT(kinds.safepoint), SINCE(25) "CodeBlobKind::Safepoint"},
    {AT(kinds.deoptimization), SINCE(25) "CodeBlobKind::Deoptimization"},
    {AT(nmethod.bytes), "sizeof nmethod"},
    {AT(nmethod.method), "nmethod::_method"},
    {AT(nmethod.compile_id), "u4 nmethod::_compile_id"},
    {AT(nmethod.level), "u1 nmethod::_comp_level"},
    {AT(nmethod.entry_bci), "u4 nmethod::_entry_bci"},
    {AT(nmethod.state), "u1 nmethod::_state"},
    {AT(nmethod.verified_entry), "?nmethod::_verified_entry_point"},
    {AT(nmethod.verified_entry_offset), SINCE(23) "u2 nmethod::_verified_entry_offset"},
    {AT(nmethod.osr_entry), "nmethod::_osr_entry_point"},
    {AT(nmethod.stubs_offset), "u4 nmethod::_stub_offset"},
    {AT(nmethod.deopt[0]), "?nmethod::_deopt_handler_begin"},
    {AT(nmethod.deopt[1]), "?nmethod::_deopt_mh_handler_begin"},
    {AT(nmethod.deopt_offset[0]), SINCE(23) "u4 nmethod::_deopt_handler_entry_offset|u4 "
                                            "nmethod::_deopt_handler_offset|u4 nmethod::_deoptimize_offset"},
    {AT(nmethod.deopt_offset[1]), "?u4 nmethod::_deopt_mh_handler_offset|u4 nmethod::_deoptimize_mh_offset"},
    {AT(nmethod.original_pc_offset), "u4 nmethod::_orig_pc_offset"},
    {AT(nmethod.oops_offset), "u4 nmethod::_oops_offset|u4 CodeBlob::_data_offset"},
    {AT(nmethod.metadata_offset), UNTIL(24) "u2 nmethod::_metadata_offset"},
    {AT(nmethod.immutable_data), SINCE(23) "nmethod::_immutable_data"},
    {AT(nmethod.scopes_begin), "?nmethod::_scopes_data_begin"},
    {AT(nmethod.scopes_offset), SINCE(23) "u4 nmethod::_scopes_data_offset"},
    {AT(nmethod.sites_offset), "u4 nmethod::_scopes_pcs_offset"},
    {AT(nmethod.sites_end_offset), "u4 nmethod::_dependencies_offset|u4 nmethod::_scopes_data_offset"},
    {AT(site.bytes), "sizeof PcDesc"},
    {AT(site.pc_offset), "u4 PcDesc::_pc_offset"},
    {AT(site.scope), "u4 PcDesc::_scope_decode_offset"},
    {AT(oop_map.set_bytes), SINCE(9) "sizeof ImmutableOopMapSet"},
    {AT(oop_map.set_count), "u4 ImmutableOopMapSet::_count|u4 OopMapSet::_om_count"},
    {AT(oop_map.set_maps), "?OopMapSet::_om_data"},
    {AT(oop_map.map_bytes), SINCE(9) "sizeof ImmutableOopMap"},
    {AT(oop_map.map_count), "u4 ImmutableOopMap::_count|u4 OopMap::_omv_count"},
    {AT(oop_map.map_pc_offset), "?u4 OopMap::_pc_offset"},
    {AT(oop_map.map_data), "?OopMap::_omv_data"},
    {AT(oop_map.type_mask), "OopMapValue::type_mask"},
    {AT(oop_map.register_shift), "OopMapValue::register_shift"},
    {AT(oop_map.oop), "OopMapValue::oop_value"},
    {AT(oop_map.narrow), "OopMapValue::narrowoop_value"},
    {AT(oop_map.saved), "OopMapValue::callee_saved_value"},
    {AT(oop_map.derived), "OopMapValue::derived_oop_value"},
    {AT(oop_map.first_stack_slot), "ConcreteRegisterImpl::number_of_registers"},
    {AT(location.type_mask), "Location::TYPE_MASK"},
    {AT(location.in_register_mask), "Location::WHERE_MASK"},
    {AT(location.offset_shift), "Location::OFFSET_SHIFT"},
    {AT(location.invalid), "Location::invalid"},
    {AT(location.oop), "Location::oop"},
    {AT(location.narrow), "Location::narrowoop"},
    {AT(interpreter.queue), "static AbstractInterpreter::_code"},
    {AT(interpreter.buffer), "StubQueue::_stub_buffer"},
    {AT(interpreter.limit), "u4 StubQueue::_buffer_limit"},
    {AT(interpreter.part_size), "u4 InterpreterCodelet::_size"},
    {AT(interpreter.part_description), "InterpreterCodelet::_description"},
    EXPECT(SLOT_BYTES, "VMRegImpl::stack_slot_size"),
    EXPECT(-1, "InvocationEntryBci"),
    {0},
};

// VMReg numbers (code/vmreg.hpp) count stack slots after the registers. VMRegImpl::stack0 holds the first slot's number
// in some JDKs and a real pointer in others, where the number is the count of registers, rounded up.
static bool offsets_finish(Vm *vm, void *part, GError **error) {
    CodeOffsets *at = part;
    uint64_t registers = at->oop_map.first_stack_slot;
    uint64_t variable = schema_lookup(hotspot(vm)->schema, "static VMRegImpl::stack0");
    uint64_t first = variable == ABSENT ? 0 : read_u64(vm->reader, variable);
    at->oop_map.first_stack_slot = first - registers <= WORD_BYTES ? first : align_up(registers, WORD_BYTES);
    const SchemaField *metadata = schema_field(hotspot(vm)->schema, "nmethod::_metadata_offset");
    at->nmethod.metadata_in_data = metadata && vm_field_bytes(vm, metadata) == sizeof(uint16_t);
    return reader_check(vm->reader, error);
}

const PartType code_part = {sizeof(CodeOffsets), bindings, offsets_finish};

Address blob_part(CodeCache *cache, const CodeBlob *blob, uint64_t address_member, uint64_t offset_member) {
    Address start = blob->span.start;
    if (address_member != ABSENT)
        return read_address(cache->vm->reader, start + address_member);
    return offset_member == ABSENT ? 0 : start + (int32_t)read_u32(cache->vm->reader, start + offset_member);
}

// nmethod::metadata_begin (code/nmethod.hpp).
Address blob_metadata_table(CodeCache *cache, const CodeBlob *blob) {
    const CodeOffsets *at = cache->at;
    Reader *reader = cache->vm->reader;
    Address start = blob->span.start;
    if (at->blob.mutable_data != ABSENT)
        return read_address(reader, start + at->blob.mutable_data) + read_u32(reader, start + at->blob.relocation_size);
    if (at->nmethod.metadata_in_data)
        return blob->code.end + read_u16(reader, start + at->nmethod.metadata_offset);
    return blob_part(cache, blob, ABSENT, at->nmethod.metadata_offset);
}

Span blob_oop_table(CodeCache *cache, const CodeBlob *blob) {
    Span table = {blob_part(cache, blob, ABSENT, cache->at->nmethod.oops_offset),
                  cache->at->blob.mutable_data != ABSENT ? blob->span.end : blob_metadata_table(cache, blob)};
    return table.start >= blob->span.start && table.end <= blob->span.end ? table : (Span){0};
}

Address blob_oop_load(CodeCache *cache, const CodeBlob *blob, Address slot) {
    return oop_resolve(cache->vm, read_u64(cache->vm->reader, slot), (OopHolder){.code = blob->span.start});
}
