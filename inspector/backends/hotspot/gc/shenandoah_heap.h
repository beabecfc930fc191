// Shenandoah's regions and forwarding. It copies the objects of the regions in its collection set, leaves each one's
// new address in the old copy's mark word, and frees those regions in a pause once every reference is updated.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "model/relocator.h"

typedef struct {
    uint64_t regions, region_count, committed, shift, heap_bytes, region_bytes;
    uint64_t bottom, top, end, state;
    uint64_t uncommitted, empty, regular, humongous, continuation, pinned_humongous, cset, pinned, pinned_cset, trash;
} ShenandoahOffsets;

typedef struct {
    Relocator relocator;
    ShenandoahOffsets at;
    Address heap;
    Span reserved;
    Address regions; // the array of pointers to the regions
    uint64_t region_count;
    unsigned shift;
    Address pause_count, cycle_count;
    Address affiliations; // a byte for each region; 0 unless it has generations
} Shenandoah;

// ShenandoahAffiliation::OLD_GENERATION (gc/shenandoah/shenandoahAffiliation.hpp), since JDK 24.
enum { SHENANDOAH_OLD = 2 };

extern const PartType shenandoah_part;

// Each takes a copy of a ShenandoahHeapRegion. With generations, its age is how many cycles it has outlived.
unsigned shenandoah_region_age(const Shenandoah *shenandoah, const uint8_t *record);
bool shenandoah_region_has_tlabs(const Shenandoah *shenandoah, const uint8_t *record);
bool shenandoah_region_has_copies(const Shenandoah *shenandoah, const uint8_t *record);
