#include "model/heap_layout.h"

#include "backends/hotspot/flags.h"
#include "backends/hotspot/gc/collectors.h"
#include "backends/hotspot/hotspot.h"
#include "model/oop.h"

const char *const space_names[] = {"eden", "survivor", "old", "humongous", "heap", NULL};

static const Collector collectors[] = {
    {"G1", "UseG1GC", g1_read, .has_concurrent_cycle = true},
    {"Parallel", "UseParallelGC", .read = parallel_read},
    {"Serial", "UseSerialGC", .read = serial_read},
    {"CMS", "UseConcMarkSweepGC", cms_read, .nurseries = 1 << SPACE_OLD},
    {"ParNew", "UseParNewGC", .read = serial_read},
    {"Epsilon", "UseEpsilonGC", epsilon_read, .nurseries = 1 << SPACE_HEAP},
    {"Shenandoah", "UseShenandoahGC", shenandoah_read, .needs_tracing = true},
    {"ZGC", "UseZGC", zgc_read, .needs_tracing = true, .is_steady = zgc_is_steady},
};

const Collector *collector_of(Vm *vm, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(collectors); i++)
        if (flag_is_on(vm, collectors[i].flag))
            return &collectors[i];
    // JDK 8 sets no flag when it picks Serial for a small machine, or is given only -XX:+UseParNewGC.
    if (schema_field(hotspot(vm)->schema, "GenCollectedHeap::_gens"))
        return &collectors[2];
    g_set_error(error, OOPSCOPE_ERROR, ERROR_UNSUPPORTED, "%s uses a collector that oopscope does not know",
                vm->target->name);
    return NULL;
}

bool heap_needs_tracing(Vm *vm) {
    const Collector *collector = collector_of(vm, NULL);
    return collector && collector->needs_tracing;
}

static int compare_regions(const void *a, const void *b) {
    return compare_u64(((const Region *)a)->bottom, ((const Region *)b)->bottom);
}

static int compare_ranges(const void *a, const void *b) {
    return compare_u64(((const Range *)a)->span.start, ((const Range *)b)->span.start);
}

static bool layout_check(const HeapLayout *layout, GError **error) {
    Address floor = layout->reserved.start;
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (region->bottom < floor || region->top < region->bottom || region->end < region->top ||
            region->end > layout->reserved.end)
            return fail(error, ERROR_TORN, "the %s region at " ADDRESS_FORMAT " does not fit into the heap",
                        region->kind, region->bottom);
        floor = region->top;
    }
    return true;
}

HeapLayout *heap_layout_read(Vm *vm, GError **error) {
    const Collector *collector = collector_of(vm, error);
    if (!collector)
        return NULL;
    vm->instant.holds_oops = true;
    g_autoptr(HeapLayout) layout = g_new(HeapLayout, 1);
    *layout = (HeapLayout){
        .collector = collector,
        .reserved = heap_reserved(vm),
        .regions = g_array_new(FALSE, FALSE, sizeof(Region)),
        .ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
        .tenuring_threshold = -1,
    };
    if (!collector->read(vm, layout, error) || !reader_check(vm->reader, error))
        return NULL;
    g_array_sort(layout->regions, compare_regions);
    g_array_sort(layout->ranges, compare_ranges);
    return layout_check(layout, error) ? g_steal_pointer(&layout) : NULL;
}

void heap_layout_free(HeapLayout *layout) {
    g_array_unref(layout->regions);
    g_array_unref(layout->ranges);
    g_free(layout);
}

static int compare_address_with_region(const void *address, const void *item) {
    const Region *region = item;
    return *(const Address *)address < region->bottom ? -1 : *(const Address *)address >= region->top;
}

const Region *heap_layout_find(const HeapLayout *layout, Address address) {
    if (layout->regions->len == 0)
        return NULL;
    return bsearch(&address, layout->regions->data, layout->regions->len, sizeof(Region), compare_address_with_region);
}

int heap_layout_age(const Vm *vm, const HeapLayout *layout, Address address, int of_header) {
    return age_combine(vm->format.ageing, of_header, region_age(layout ? heap_layout_find(layout, address) : NULL));
}

bool heap_is_steady(Vm *vm) {
    const Collector *collector = collector_of(vm, NULL);
    g_autoptr(HeapLayout) layout = collector && collector->is_steady ? heap_layout_read(vm, NULL) : NULL;
    return !layout || collector->is_steady(vm, layout);
}

uint64_t heap_layout_used(const HeapLayout *layout, SpaceSet spaces) {
    uint64_t used = 0;
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (spaces >> region->space & 1)
            used += region_used(region);
    }
    return used;
}

void heap_layout_add_range(HeapLayout *layout, Range range) {
    if (range.span.start < range.span.end)
        g_array_append_val(layout->ranges, range);
}

void space_add(Vm *vm, HeapLayout *layout, const SpaceOffsets *at, Address space, Region region) {
    region.index = layout->regions->len;
    region.bottom = read_address(vm->reader, space + at->bottom);
    region.top = read_address(vm->reader, space + at->top);
    region.end = read_address(vm->reader, space + at->end);
    g_array_append_val(layout->regions, region);
    layout->capacity[region.space] += region.end - region.bottom;
    heap_layout_add_range(
        layout, (Range){{region.bottom, region.top}, RANGE_PACKED, region.space, .lasting = region.space == SPACE_OLD});
}

void survivors_add(Vm *vm, HeapLayout *layout, const SpaceOffsets *at, Address from, Address to) {
    space_add(vm, layout, at, from, (Region){.space = SPACE_SURVIVOR, .kind = "from"});
    uint64_t one_survivor = layout->capacity[SPACE_SURVIVOR]; // the other is never available for survivors to stay in
    space_add(vm, layout, at, to, (Region){.space = SPACE_SURVIVOR, .kind = "to"});
    layout->capacity[SPACE_SURVIVOR] = one_survivor;
}

uint8_t *records_copy(Vm *vm, const Address *records, size_t count, size_t record_bytes) {
    g_autofree Slice *slices = g_try_new(Slice, count + 1);
    g_autofree uint8_t *copies = g_try_malloc_n(count + 1, record_bytes);
    for (size_t i = 0; slices && copies && i < count; i++)
        slices[i] = (Slice){records[i], copies + i * record_bytes, record_bytes};
    if (slices && copies && target_read_slices(vm->target, slices, count))
        return g_steal_pointer(&copies);
    reader_fault(vm->reader, "the collector's table of regions cannot be read");
    return NULL;
}

void capacities_share(HeapLayout *layout, uint64_t committed, bool generational) {
    uint64_t taken = 0;
    for (guint i = 0; generational && i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (region->space == SPACE_EDEN || region->space == SPACE_NONE)
            continue;
        layout->capacity[region->space == SPACE_SURVIVOR ? SPACE_SURVIVOR : SPACE_OLD] += region->end - region->bottom;
        taken += region->end - region->bottom;
    }
    layout->capacity[generational ? SPACE_EDEN : SPACE_HEAP] = MAX(committed, taken) - taken;
}
