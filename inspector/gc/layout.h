// Where a collector keeps its objects at one instant.
#pragma once

#include "vm/hidden/g1_marks.h"
#include "vm/vm.h"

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

// A G1 region, or one space of a generation.
typedef struct {
    uint32_t index;
    Space space;      // SPACE_NONE while it is free
    const char *kind; // "eden", "from", "humongous continuation", "free"...
    Address bottom, top, end;
} Region;

typedef enum {
    RANGE_PACKED,  // one object after another, from the start exactly to the end
    RANGE_MARKED,  // the objects that the mark bitmap shows; what lies between may be unreadable as objects
    RANGE_GROWING, // packed, but its last object may be half born
    RANGE_SINGLE,  // one object, which may be half born, and then room that no object uses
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
    // Adds the regions, ranges and capacities. NULL for a collector that is known but not supported.
    bool (*read)(Vm *vm, HeapLayout *layout, GError **error);
    bool has_concurrent_cycle; // it frees memory in pauses that CollectedHeap's count may miss
} Collector;

struct HeapLayout {
    const Collector *collector;
    Span reserved;
    GArray *regions; // of Region, by address
    GArray *ranges;  // of Range, by address; they still include the unused parts of TLABs (see tlabs.h)
    MarkBitmap bitmap;
    uint64_t capacity[SPACE_COUNT]; // committed bytes; 0 for a space that is absent, or borrows from another
    int tenuring_threshold;         // -1 where the collector does not export it
};

// NULL, with ERROR_UNSUPPORTED, for one that oopscope does not know.
const Collector *collector_of(Vm *vm, GError **error);

HeapLayout *heap_layout_read(Vm *vm, GError **error);
void heap_layout_free(HeapLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapLayout, heap_layout_free)

// The region whose used part holds the address, or NULL.
const Region *heap_layout_find(const HeapLayout *layout, Address address);
uint64_t heap_layout_used(const HeapLayout *layout, SpaceSet spaces);

// For collectors. An empty range is left out.
void heap_layout_add_range(HeapLayout *layout, Range range);
// Adds a contiguous space as one region and one range.
void heap_layout_add_space(HeapLayout *layout, Region region);
