#include "backends/hotspot/gc/collectors.h"
#include "backends/hotspot/gc/shenandoah_heap.h"
#include "backends/hotspot/hotspot.h"

static const char *kind_of(const ShenandoahOffsets *at, uint32_t state) {
    const struct {
        uint64_t state;
        const char *kind;
    } kinds[] = {
        {at->uncommitted, "uncommitted"},
        {at->empty, "free"},
        {at->regular, "regular"},
        {at->humongous, "humongous"},
        {at->continuation, "humongous continuation"},
        {at->pinned_humongous, "pinned humongous"},
        {at->cset, "collection set"},
        {at->pinned, "pinned"},
        {at->pinned_cset, "pinned collection set"},
        {at->trash, "trash"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].state == state)
            return kinds[i].kind;
    return NULL;
}

// Shenandoah has no survivor spaces, so "survivor" stands for the young regions whose objects have survived a cycle.
static Space generational_space(const Shenandoah *shenandoah, const uint8_t *record, uint8_t affiliation) {
    const ShenandoahOffsets *at = &shenandoah->at;
    uint32_t state = load_u32(record + at->state);
    if (state == at->humongous || state == at->continuation || state == at->pinned_humongous)
        return SPACE_HUMONGOUS;
    if (affiliation == SHENANDOAH_OLD)
        return SPACE_OLD;
    bool survived = shenandoah_region_age(shenandoah, record) > 0 || shenandoah_region_has_copies(shenandoah, record);
    return survived ? SPACE_SURVIVOR : SPACE_EDEN;
}

// A trash region keeps its top until it is recycled, and weak references may point into it until then.
static Region region_decode(const Shenandoah *shenandoah, const uint8_t *record, const uint8_t *affiliation) {
    const ShenandoahOffsets *at = &shenandoah->at;
    uint32_t state = load_u32(record + at->state);
    Region region = {
        .space = affiliation ? generational_space(shenandoah, record, *affiliation) : SPACE_HEAP,
        .kind = kind_of(at, state),
        .bottom = load_u64(record + at->bottom),
        .top = load_u64(record + at->top),
        .end = load_u64(record + at->end),
        .is_moving = state == at->cset || state == at->pinned_cset,
        .takes_only_copies = !shenandoah_region_has_tlabs(shenandoah, record),
        .continues_object = state == at->continuation,
    };
    if (state == at->uncommitted || state == at->empty)
        region.top = region.bottom;
    if (state == at->uncommitted || state == at->empty || state == at->trash)
        region.space = SPACE_NONE;
    region.has_age = affiliation && region.space != SPACE_NONE && *affiliation != SHENANDOAH_OLD;
    region.age = region.has_age ? shenandoah_region_age(shenandoah, record) : 0;
    return region;
}

bool shenandoah_read(Vm *vm, HeapLayout *layout, GError **error) {
    const Shenandoah *shenandoah = vm_part(vm, &shenandoah_part, error);
    if (!shenandoah)
        return false;
    size_t count = shenandoah->region_count;
    layout->region_shift = shenandoah->shift;
    g_autofree Address *regions = read_array(vm->reader, shenandoah->regions, count, sizeof *regions);
    g_autofree uint8_t *affiliations =
        shenandoah->affiliations ? read_array(vm->reader, shenandoah->affiliations, count, 1) : NULL;
    g_autofree uint8_t *records = regions ? records_copy(vm, regions, count, shenandoah->at.region_bytes) : NULL;
    if (!records)
        return reader_check(vm->reader, error);
    for (size_t i = 0; i < count; i++) {
        Region region = region_decode(shenandoah, records + i * shenandoah->at.region_bytes,
                                      affiliations ? affiliations + i : NULL);
        region.index = i;
        if (!region.kind)
            return fail(error, ERROR_TORN, "Shenandoah's region %zu is in an unknown state", i);
        g_array_append_val(layout->regions, region);
    }
    capacities_share(layout, read_u64(vm->reader, shenandoah->heap + shenandoah->at.committed), affiliations != NULL);
    return true;
}
