// The old space's block offset table, and the free list of the holes that mark-sweep leaves in it.
#include "heap/heap.h"

// Each small size has a bin of its own; above those, a bin takes the sizes from one power of two to the next.
enum { SMALL_HOLE_LOG = 8, EXACT_BINS = (1 << SMALL_HOLE_LOG) / OBJECT_ALIGNMENT, BINS = 64 };

#define MAX_HOLE_SIZE (UINT64_C(1) << 31)

// A hole is a filler, which may be too small to hold a link, so the lists lie outside the heap.
static GPtrArray *bins[BINS];
static uint64_t occupied_bins;

static uint32_t *block_offset(const char *address) {
    return (uint32_t *)segment->block_offsets + (((oopvm_address)address - segment->old_start) >> OOPVM_CARD_SHIFT);
}

void old_record_crossing(const char *start, size_t size) {
    const char *card = (const char *)align_up((uintptr_t)start, CARD_SIZE);
    for (uint32_t *entry = block_offset(card); card < start + size; card += CARD_SIZE)
        *entry++ = (card - start) / 8;
}

oop old_object_at(const char *address) {
    char *object = (char *)((uintptr_t)address & -(uintptr_t)CARD_SIZE) - (size_t)*block_offset(address) * 8;
    for (char *next; (next = object + object_size((oop)object)) <= address;)
        object = next;
    return (oop)object;
}

bool old_make_room(size_t size, bool may_grow) {
    struct space *old = heap->old.space;
    if (size > (size_t)((may_grow ? old->limit : old->end) - old->top))
        return false;
    if (old->top + size > old->end) {
        old->end = (char *)align_up((uintptr_t)old->top + size, SPACE_ALIGNMENT);
        heap->old.has_grown = true;
    }
    space_prepare(old, old->top + size);
    return true;
}

static unsigned bin_of(size_t size) {
    if (size < 1 << SMALL_HOLE_LOG)
        return size / OBJECT_ALIGNMENT;
    return EXACT_BINS + (63 - __builtin_clzl(size)) - SMALL_HOLE_LOG;
}

static void list_hole(char *start, size_t size) {
    unsigned bin = bin_of(size);
    if (!bins[bin])
        bins[bin] = g_ptr_array_new();
    g_ptr_array_add(bins[bin], start);
    occupied_bins |= UINT64_C(1) << bin;
}

static void unlist_hole(unsigned bin, size_t index) {
    g_ptr_array_remove_index_fast(bins[bin], index);
    if (!bins[bin]->len)
        occupied_bins &= ~(UINT64_C(1) << bin);
}

void old_add_hole(char *start, size_t size) {
    segment->old_free_bytes += size;
    while (size) {
        size_t piece = size < 2 * MAX_HOLE_SIZE ? size : MAX_HOLE_SIZE;
        heap_fill(start, piece);
        old_record(start, piece);
        list_hole(start, piece);
        start += piece;
        size -= piece;
    }
}

// Carves from the hole's end, so that the rest keeps its start and its block offsets.
static char *carve(unsigned bin, size_t index, size_t size) {
    char *hole = bins[bin]->pdata[index];
    size_t rest = object_size((oop)hole) - size;
    if (!rest || bin_of(rest) != bin) {
        unlist_hole(bin, index);
        if (rest)
            list_hole(hole, rest);
    }
    // The carved block is a filler too until it is used, so that the space can be walked at every step.
    heap_fill(hole + rest, size);
    if (rest)
        heap_fill(hole, rest);
    old_record(hole + rest, size);
    segment->old_free_bytes -= size;
    return hole + rest;
}

char *old_take_hole(size_t size) {
    // Looking further in a bin of mixed sizes would make promotion quadratic.
    enum { MAX_PROBES = 32 };
    if (size >= 2 * MAX_HOLE_SIZE)
        return NULL;
    for (uint64_t candidates = occupied_bins & UINT64_MAX << bin_of(size); candidates; candidates &= candidates - 1) {
        unsigned bin = __builtin_ctzl(candidates);
        size_t probes = MIN(bins[bin]->len, bin < EXACT_BINS ? 1 : MAX_PROBES);
        for (size_t index = bins[bin]->len - 1; probes--; index--) {
            size_t hole_size = object_size(bins[bin]->pdata[index]);
            if (hole_size == size || hole_size >= size + MIN_OBJECT_SIZE)
                return carve(bin, index, size);
        }
    }
    return NULL;
}

void old_forget_holes(void) {
    for (size_t bin = 0; bin < BINS; bin++)
        g_clear_pointer(&bins[bin], g_ptr_array_unref);
    occupied_bins = 0;
    segment->old_free_bytes = 0;
}
