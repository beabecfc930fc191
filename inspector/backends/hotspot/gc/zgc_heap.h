// ZGC's coloured pointers, forwarding tables and pages, in its three shapes: JDK 11's, the single generation of
// JDK 17 to 23, and the generational one.
//
// A pointer's colour tells whether a relocation has begun since it was written. If so, and if a forwarding table covers
// its page, the table has the object's new offset in the heap, or will have before the page is reused.
#pragma once

#include "model/relocator.h"

enum {
    ZGC_GRANULE_SHIFT = 21,
    ZGC_YOUNG = 0, // also the only generation
    ZGC_OLD = 1,
    ZGC_GENERATIONS = 2,
};

// With generations a pointer is an address shifted left over 16 bits of colour.
enum { ZGC_COLOUR_BITS = 16, ZGC_REMAP_SHIFT = 12, ZGC_REMAP_BITS = 0xf000, ZGC_REMEMBERED_BITS = 0x30 };

typedef struct {
    uint64_t globals, good_mask, offset_mask, phase, heap;
    uint64_t page_table, map, allocator, capacity, physical, partitions, partitions_address, partition_count;
    uint64_t page_type, page_virtual, page_top, page_table_of_forwards, start, end, size;
    uint64_t forwarding_table, forwarding_bytes, forwarding_virtual, forwarding_shift, forwarding_length;
    uint64_t forwarding_holders, heap_bytes, relocate_bytes;
} ZgcOffsets;

typedef struct {
    Relocator relocator;
    ZgcOffsets at;
    bool generational;
    bool tables_in_pages; // JDK 11
    uint64_t offset_mask;
    Address base; // of the view of the heap in which we give every address
    Address heap, good_mask, page_map;
    Address phases[ZGC_GENERATIONS], forwarding_maps[ZGC_GENERATIONS];
} Zgc;

extern const PartType zgc_part;

// NULL under any other collector.
const Zgc *zgc_of(const Vm *vm);

// What it takes to read pointers at one instant.
typedef struct {
    bool generational;
    uint64_t offset_mask;
    uint64_t good; // the colour of a pointer that was written now
} ZgcColours;

ZgcColours zgc_colours(Vm *vm, const Zgc *zgc);

// Of the four remap bits one is set. Bit 0 of its number flips with each young relocation, bit 1 with each old one.
static inline unsigned zgc_remap_number(uint64_t colour) {
    return __builtin_ctzll(colour >> ZGC_REMAP_SHIFT | 8);
}

static inline bool zgc_is_null(const ZgcColours *colours, uint64_t pointer) {
    return colours->generational ? pointer >> ZGC_COLOUR_BITS == 0 : pointer == 0;
}

static inline uint64_t zgc_offset(const ZgcColours *colours, uint64_t pointer) {
    return (colours->generational ? pointer >> (ZGC_REMAP_SHIFT + 1 + zgc_remap_number(pointer)) : pointer) &
           colours->offset_mask;
}

// A bit for each generation whose table applies to a pointer of this colour. The first that covers its page decides.
static inline unsigned zgc_stale_generations(const ZgcColours *colours, uint64_t colour) {
    if (!colours->generational) // the two bits above the offset say in which cycle it was marked
        return (colour & ~colours->good & 3 * (colours->offset_mask + 1)) != 0;
    unsigned stale = zgc_remap_number(colour) ^ zgc_remap_number(colours->good);
    return stale == 3 && (colour & ZGC_REMEMBERED_BITS) == ZGC_REMEMBERED_BITS ? 1 << ZGC_OLD : stale;
}

// The hash table from the objects of one page to their new offsets.
typedef struct {
    uint64_t start;
    Address entries;
    const uint8_t *bytes; // the entries, where the caller has them at hand
    uint32_t count;       // a power of two; 0 where no table covers the page
    uint8_t shift;
    bool is_of_jdk_11;
    int32_t holders; // 0 once all have moved and the page is free; negative while it is compacted in place
} ZgcForwarding;

// It leaves no fault.
ZgcForwarding zgc_forwarding_read(Vm *vm, const Zgc *zgc, unsigned generation, uint64_t offset);

static const uint64_t ZGC_NOT_MOVED = UINT64_MAX;

// Thomas Wang's hash of 32 bits.
static inline uint32_t zgc_hash(uint32_t key) {
    key = key * 32767 - 1;
    key = (key ^ key >> 12) * 5;
    key = (key ^ key >> 4) * 2057;
    return key ^ key >> 16;
}

static inline bool zgc_entry_is_empty(const ZgcForwarding *table, uint64_t entry) {
    return table->is_of_jdk_11 ? entry == UINT64_MAX : !(entry & 1);
}

static inline uint64_t zgc_entry_destination(const ZgcForwarding *table, uint64_t entry) {
    return table->is_of_jdk_11 ? entry << 22 >> 22 : entry << 18 >> 19;
}

// The object's new offset, or ZGC_NOT_MOVED. The reader is used only if the table has no bytes.
static inline uint64_t zgc_forwarding_find(const ZgcForwarding *table, uint64_t offset, Reader *reader) {
    uint32_t index = (offset - table->start) >> table->shift;
    for (uint32_t probes = 0, hash = zgc_hash(index); probes < table->count; probes++) {
        uint64_t at = (uint64_t)((hash + probes) & (table->count - 1)) * WORD_BYTES;
        uint64_t entry = table->bytes ? load_u64(table->bytes + at) : read_u64(reader, table->entries + at);
        if (zgc_entry_is_empty(table, entry))
            break;
        if (entry >> (table->is_of_jdk_11 ? 42 : 46) == index)
            return zgc_entry_destination(table, entry);
    }
    return ZGC_NOT_MOVED;
}

typedef struct {
    uint64_t start, top, end; // offsets in the heap
    uint8_t type;             // 0 small, 1 medium, 2 large
    uint8_t age;              // with generations: 0 for eden, up to ZGC_AGE_OLD
    uint32_t cycle;           // in which it was taken into use
} ZgcPage;

enum { ZGC_AGE_OLD = 15, ZGC_PAGE_RECORD_BYTES = 128 };

// The ZPage that an entry of the page table names.
static inline Address zgc_page_of_entry(uint64_t entry) {
    return entry & ~1UL;
}

// From a ZPage's first ZGC_PAGE_RECORD_BYTES. False unless it is in use and covers the offset.
bool zgc_page_decode(const Zgc *zgc, const uint8_t *record, uint64_t offset, ZgcPage *page);

// The parts of the heap's view that the target has set aside or mapped, as Spans in order.
GArray *zgc_mapped_spans(Vm *vm, const Zgc *zgc);
