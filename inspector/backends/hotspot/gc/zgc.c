#include "backends/hotspot/gc/collectors.h"
#include "backends/hotspot/gc/zgc_colours.h"
#include "backends/hotspot/gc/zgc_heap.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/thread_ops.h"

// Appends each ZPage that the table has for the span, and the offset of its first granule there.
static void pages_list(Vm *vm, const Zgc *zgc, Span span, GArray *pages, GArray *offsets) {
    enum { BATCH = 8192 };
    g_autofree uint64_t *entries = g_new(uint64_t, BATCH);
    uint64_t end = (span.end - zgc->base) >> TABLE_GRANULE_SHIFT;
    for (uint64_t first = (span.start - zgc->base) >> TABLE_GRANULE_SHIFT; first < end; first += BATCH) {
        size_t count = MIN(end - first, BATCH);
        if (!read_bytes(vm->reader, zgc->page_map + first * sizeof *entries, entries, count * sizeof *entries))
            return;
        for (size_t i = 0; i < count; i++) {
            Address page = zgc_page_of_entry(entries[i]);
            if (page && (pages->len == 0 || page != g_array_index(pages, Address, pages->len - 1))) {
                g_array_append_val(pages, page);
                g_array_append_vals(offsets, &(uint64_t){(first + i) << TABLE_GRANULE_SHIFT}, 1);
            }
        }
    }
}

static unsigned generation_of(const ZgcPage *page) {
    return page->age == ZGC_AGE_OLD ? GENERATION_OLD : GENERATION_YOUNG;
}

// A worker releases a page's ZForwarding before it frees the page (ZRelocateWork::do_forwarding, gc/z/zRelocate.cpp),
// and meanwhile the page is full of old copies. A new page at the same address has the generation's latest sequence
// number.
static bool is_emptied(Vm *vm, const Zgc *zgc, const ZgcPage *page, uint32_t last_cycle) {
    // ZGeneration::_seqnum follows _phase. With one generation, the page that took the copies has the latest cycle.
    Address phase = zgc->phases[generation_of(page)];
    uint32_t cycle = zgc->generational ? read_u32(vm->reader, phase + sizeof(uint32_t)) : last_cycle;
    return page->cycle < cycle && !zgc->tables_in_pages && read_u8(vm->reader, phase) == ZGC_PHASE_RELOCATE;
}

static Region region_of_page(Vm *vm, const Zgc *zgc, const ZgcPage *page, uint32_t last_cycle, HeapLayout *layout) {
    enum { MOST_MEDIUM_OBJECTS = 8192 }; // see ZObjectAlignmentMediumShift (gc/z/zHeuristics.cpp)
    static const char *const kinds[] = {"small page", "medium page", "large page"};
    Region region = {
        .index = page->start >> TABLE_GRANULE_SHIFT,
        .space = !zgc->generational         ? SPACE_HEAP
                 : page->age == ZGC_AGE_OLD ? SPACE_OLD
                 : page->age                ? SPACE_SURVIVOR
                                            : SPACE_EDEN,
        .kind = kinds[page->type],
        .bottom = zgc->base + page->start,
        .top = zgc->base + page->top,
        .end = zgc->base + page->end,
        .alignment = page->type == ZGC_PAGE_MEDIUM ? (page->end - page->start) / MOST_MEDIUM_OBJECTS : 0,
        .takes_only_copies = page->age > 0,
        .has_age = zgc->generational && page->age != ZGC_AGE_OLD,
        .age = page->age,
    };
    if (zgc->tables_in_pages && page->cycle == last_cycle) // JDK 11 reuses a page together with its table
        return region;
    for (unsigned generation = 0; generation <= zgc->generational; generation++) {
        ForwardingTable table = zgc_forwarding_read(vm, generation, page->start);
        region.is_moving |= table.ref_count != 0 ||
                            (table.count && generation == generation_of(page) && is_emptied(vm, zgc, page, last_cycle));
        if (table.ref_count < 0) { // its top starts again from the bottom, below the objects that have yet to move
            region.top = region.end;
            layout->is_compacting = true;
        }
    }
    return region;
}

// Since JDK 25 each NUMA node has a ZPartition. ZValueStorage::offset (gc/z/zValue.hpp) sets them 4 KiB apart.
static uint64_t committed_read(Vm *vm, const Zgc *zgc) {
    const ZgcOffsets *at = &zgc->at;
    Address allocator = zgc->heap + at->allocator;
    if (at->partitions == ABSENT)
        return read_u64(vm->reader, allocator + (at->physical == ABSENT ? 0 : at->physical) + at->capacity);
    Address first = read_address(vm->reader, allocator + at->partitions + at->partitions_address);
    uint64_t committed = 0;
    for (uint64_t i = MIN(read_u32(vm->reader, at->partition_count), MAX_NUMA_NODES); i-- > 0;)
        committed += read_u64(vm->reader, first + i * PAGE_BYTES + at->capacity);
    return committed;
}

bool zgc_read(Vm *vm, HeapLayout *layout, GError **error) {
    const Zgc *zgc = vm_part(vm, &zgc_part, error);
    if (!zgc)
        return false;
    g_autoptr(GArray) spans = zgc_mapped_spans(vm);
    g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(Address));
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < spans->len; i++)
        pages_list(vm, zgc, g_array_index(spans, Span, i), pages, offsets);
    g_autofree uint8_t *records = records_copy(vm, (const Address *)pages->data, pages->len, ZGC_PAGE_RECORD_BYTES);
    // While the target runs, a page may be freed at any time.
    bool may_be_free = vm->target->running || zgc->tables_in_pages;
    g_autoptr(GArray) in_use = g_array_new(FALSE, FALSE, sizeof(ZgcPage));
    uint32_t last_cycle = 0;
    for (size_t i = 0; records && i < pages->len; i++) {
        ZgcPage page;
        uint64_t offset = g_array_index(offsets, uint64_t, i);
        if (zgc_page_decode(zgc, records + i * ZGC_PAGE_RECORD_BYTES, offset, &page)) {
            g_array_append_val(in_use, page);
            last_cycle = MAX(last_cycle, page.cycle);
        } else if (!may_be_free) {
            return fail(error, ERROR_TORN, "ZGC's table has no sound page for " ADDRESS_FORMAT, zgc->base + offset);
        }
    }
    for (guint i = 0; i < in_use->len; i++) {
        Region region = region_of_page(vm, zgc, &g_array_index(in_use, ZgcPage, i), last_cycle, layout);
        g_array_append_val(layout->regions, region);
    }
    capacities_share(layout, committed_read(vm, zgc), zgc->generational);
    return true;
}

bool zgc_is_steady(Vm *vm, const HeapLayout *layout) {
    const Zgc *zgc = zgc_of(vm);
    g_autoptr(GArray) threads = zgc && zgc->generational ? threads_list(vm) : NULL;
    for (guint i = 0; threads && i < threads->len; i++)
        if (zgc_thread_is_being_healed(vm, g_array_index(threads, Address, i)))
            return false;
    return !layout->is_compacting;
}
