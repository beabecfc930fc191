// Where HotSpot keeps the parts of its code cache. For the decoders of this folder.
#pragma once

#include "backends/hotspot/code/code_cache.h"
#include "backends/hotspot/hotspot.h"

// Members that only some VMs have are ABSENT in the others. Where a part has two members, a VM keeps either its
// address or its offset from the start of the blob.
typedef struct {
    uint64_t heap, heaps, array_length, array_data;
    struct {
        uint64_t memory, segment_map, segment_shift, low, high, high_boundary;
    } code_heap;
    struct {
        uint64_t bytes, length, used;
    } block;
    struct {
        uint64_t name, size, header_size, frame_words, oop_maps, must_visit_arguments;
        uint64_t content_begin, content_offset, code_begin, code_offset, data_offset;
        uint64_t mutable_data, relocation_size, kind;
    } blob;
    struct {
        uint64_t nmethod, upcall, safepoint, deoptimization;
    } kinds;
    struct {
        uint64_t bytes, method, compile_id, level, entry_bci, state;
        uint64_t verified_entry, verified_entry_offset, osr_entry, stubs_offset;
        uint64_t deopt[2], deopt_offset[2], original_pc_offset;
        uint64_t oops_offset, metadata_offset, immutable_data;
        uint64_t scopes_begin, scopes_offset, sites_offset, sites_end_offset;
        bool metadata_in_data; // JDK 23 and 24 count metadata_offset from the data section, in two bytes
    } nmethod;
    struct {
        uint64_t bytes, pc_offset, scope;
    } site;
    struct {
        uint64_t set_bytes, set_count, set_maps, map_bytes, map_count, map_pc_offset, map_data;
        uint64_t type_mask, register_shift, oop, narrow, saved, derived, first_stack_slot;
    } oop_map;
    struct {
        uint64_t type_mask, in_register_mask, offset_shift, invalid, oop, narrow;
    } location;
    struct {
        uint64_t queue, buffer, limit, part_size, part_description;
    } interpreter;
} CodeOffsets;

extern const PartType code_part;

struct CodeCache {
    Vm *vm;
    const CodeOffsets *at; // NULL for a VM that compiles nothing
    GArray *heaps;         // of CodeHeap
    GHashTable *blobs;     // by their start
    GHashTable *names;     // by their address
    Span interpreter;
};

// The address that a blob keeps in one of two ways.
Address blob_part(CodeCache *cache, const CodeBlob *blob, uint64_t address_member, uint64_t offset_member);

// The table of Methods and Klasses to which debug information refers by number, from 1.
Address blob_metadata_table(CodeCache *cache, const CodeBlob *blob);

// The table of references to which a compiled method's code and debug information refer by number, from 1.
Span blob_oop_table(CodeCache *cache, const CodeBlob *blob);

// The object in a slot of that table, or in an instruction.
Address blob_oop_load(CodeCache *cache, const CodeBlob *blob, Address slot);
