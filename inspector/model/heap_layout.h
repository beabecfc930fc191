// Where a collector keeps its objects at one instant.
#pragma once

#include "backends/hotspot/gc/g1_marks.h"
#include "model/vm.h"

typedef enum {
    SPACE_EDEN,
    SPACE_SURVIVOR,
    SPACE_OLD,
    SPACE_HUMONGOUS,
    SPACE_HEAP,
    SPACE_COUNT,
    SPACE_NONE = SPACE_COUNT
} Space;

// The names of the spaces in their order, then NULL, which is the name of SPACE_NONE.
extern const char *const space_names[SPACE_COUNT + 1];

// A bit for each Space.
typedef unsigned SpaceSet;
enum { ALL_SPACES = (1 << SPACE_COUNT) - 1 };

// A region of G1 or Shenandoah, a page of ZGC, or one space of a generation.
typedef struct {
    uint32_t index;
    Space space;      // SPACE_NONE while it is free
    const char *kind; // "eden", "from", "humongous continuation", "free"...
    Address bottom, top, end;
    uint64_t hole_bytes;    // what is free below the top, where the collector keeps count
    uint32_t alignment;     // of its objects, where that is more than the VM's; else 0
    bool is_moving;         // a concurrent collector is emptying it
    bool takes_only_copies; // such a collector may copy objects into it, and the program allocates none there
    bool continues_object;  // no object starts in it
    bool has_age;
    uint8_t age;
} Region;

static inline uint64_t region_used(const Region *region) {
    return region->top - region->bottom - region->hole_bytes;
}

// An object's age, given the ages in its header and of its region; each of the three is -1 for none.
static inline int age_combine(Ageing ageing, int of_header, int of_region) {
    return ageing == AGE_NOWHERE                     ? -1
           : ageing == AGE_IN_REGION                 ? of_region
           : ageing == AGE_IN_BOTH && of_header >= 0 ? MIN(of_header + MAX(of_region, 0), MAX_AGE)
                                                     : of_header;
}

// -1 if it has none, and for NULL.
static inline int region_age(const Region *region) {
    return region && region->has_age ? region->age : -1;
}

typedef enum {
    RANGE_PACKED,    // one object after another, from the start exactly to the end
    RANGE_MARKED,    // the objects that the mark bitmap shows; what lies between may be unreadable as objects
    RANGE_GROWING,   // packed, but its last object may be half born
    RANGE_SINGLE,    // one object, which may be half born, and then room that no object uses
    RANGE_FREE_LIST, // objects and free chunks, one after another (see cms.h)
} RangeKind;

typedef struct {
    Span span;
    RangeKind kind;
    Space space;
    // Young collections leave its objects where they are, at most adding more at its end, for as long as the
    // fingerprint stays the same.
    bool lasting;
    uint64_t fingerprint;
} Range;

typedef struct HeapLayout HeapLayout;

typedef struct {
    const char *name; // "G1"
    const char *flag; // the flag that selects it
    // Adds the regions, ranges and capacities.
    bool (*read)(Vm *vm, HeapLayout *layout, GError **error);
    bool has_concurrent_cycle; // it frees memory in pauses that CollectedHeap's count may miss
    bool needs_tracing;        // its dead objects cannot be stepped over, so it has no ranges
    SpaceSet nurseries;        // beyond eden and the humongous space: where a half-born object may break a walk
    // Optional, for a stopped target: false if it was caught in a step of the collector that a copy cannot undo.
    bool (*is_steady)(Vm *vm, const HeapLayout *layout);
} Collector;

// A byte for each card of the space, which leads to the start of the block that covers it.
typedef struct {
    Address entries, start;
} BlockTable;

struct HeapLayout {
    const Collector *collector;
    Span reserved;
    GArray *regions; // of Region, by address
    GArray *ranges;  // of Range, by address; they still include the unused parts of TLABs (see tlabs.h)
    MarkBitmap bitmap;
    BlockTable blocks;              // of a RANGE_FREE_LIST
    bool may_hold_unclaimed;        // a thread may have taken room in eden that still holds dead objects (see tlabs.h)
    bool is_compacting;             // objects are sliding over their own old places
    uint64_t capacity[SPACE_COUNT]; // committed bytes; 0 for a space that is absent, or borrows from another
    int tenuring_threshold;         // -1 where the collector does not export it
};

// NULL, with ERROR_UNSUPPORTED, for one that oopscope does not know.
const Collector *collector_of(Vm *vm, GError **error);

bool heap_needs_tracing(Vm *vm);

HeapLayout *heap_layout_read(Vm *vm, GError **error);
void heap_layout_free(HeapLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapLayout, heap_layout_free)

// The region whose used part holds the address, or NULL.
const Region *heap_layout_find(const HeapLayout *layout, Address address);
// The age of the object at the address, given that of its header (see age_combine). `layout` may be NULL.
int heap_layout_age(const Vm *vm, const HeapLayout *layout, Address address, int of_header);
uint64_t heap_layout_used(const HeapLayout *layout, SpaceSet spaces);

// For a stopped target: see Collector.is_steady.
bool heap_is_steady(Vm *vm);

// For collectors. An empty range is left out.
void heap_layout_add_range(HeapLayout *layout, Range range);
