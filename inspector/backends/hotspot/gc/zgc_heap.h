// ZGC's coloured pointers, forwarding tables and pages, in its three shapes: JDK 11's, the single generation of
// JDK 17 to 23, and the generational one.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "model/relocator.h"

typedef struct {
    uint64_t globals, good_mask, offset_mask, phase, heap;
    uint64_t page_table, map, allocator, capacity, physical, partitions, partitions_address, partition_count;
    uint64_t page_type, page_virtual, page_top, page_table_of_forwards, start, end, size;
    uint64_t forwarding_table, forwarding_bytes, forwarding_virtual, forwarding_shift, forwarding_length;
    uint64_t forwarding_ref_count, heap_bytes, relocate_bytes;
} ZgcOffsets;

typedef struct {
    Relocator relocator;
    ZgcOffsets at;
    bool generational;
    bool tables_in_pages; // JDK 11
    uint64_t offset_mask;
    Address base; // of the view of the heap in which we give every address
    Address heap, good_mask, page_map;
    Address phases[GENERATION_COUNT], forwarding_maps[GENERATION_COUNT];
} Zgc;

extern const PartType zgc_part;

// NULL under any other collector.
const Zgc *zgc_of(const Vm *vm);

// The span in which ZGC's pages lie. CollectedHeap::_reserved does not give it.
Span zgc_reserved(Vm *vm);

// As Relocator.table_read.
ForwardingTable zgc_forwarding_read(Vm *vm, unsigned generation, uint64_t offset);

typedef struct {
    uint64_t start, top, end; // offsets in the heap
    uint8_t type;
    uint8_t age;    // with generations: 0 for eden, up to ZGC_AGE_OLD
    uint32_t cycle; // in which it was taken into use
} ZgcPage;

// ZPageType (gc/z/zPageType.hpp), ZGeneration::Phase (gc/z/zGeneration.hpp) and ZPageAge::old (gc/z/zPageAge.hpp). The
// single generation has the same types and phases in gc/z/zGlobals.hpp.
enum { ZGC_PAGE_SMALL, ZGC_PAGE_MEDIUM, ZGC_PAGE_LARGE };
enum { ZGC_PHASE_MARK, ZGC_PHASE_MARK_COMPLETE, ZGC_PHASE_RELOCATE };
enum { ZGC_AGE_OLD = 15, ZGC_PAGE_RECORD_BYTES = 128 };

// The ZPage that an entry of the page table names. In JDK 11 the lowest bit of a ZPageTableEntry
// (gc/z/zPageTableEntry.hpp) says that the page is being relocated.
static inline Address zgc_page_of_entry(uint64_t entry) {
    return entry & ~1UL;
}

// From a ZPage's first ZGC_PAGE_RECORD_BYTES. False unless it is in use and covers the offset.
bool zgc_page_decode(const Zgc *zgc, const uint8_t *record, uint64_t offset, ZgcPage *page);

// As Relocator.mapped_spans.
GArray *zgc_mapped_spans(Vm *vm);
