#include "backends/hotspot/gc/g1_marks.h"

#include "backends/hotspot/hotspot.h"
#include "base/bytes.h"

enum { HEAP_WORDS = 256, MARK_WORDS = 48, MAX_BITMAP_WORDS = 10 };

// Where the bitmaps are, which never changes.
typedef struct {
    uint64_t heap_bytes, reserved;
    Address bits[2];   // JDK 20 and later have one
    Address places[2]; // of each bitmap's copy of the heap's bounds
    Address previous;  // the pointer to the bitmap of the last finished marking, where there are two
} Bitmaps;

BINDINGS(bindings) = {
    {offsetof(Bitmaps, heap_bytes), "sizeof G1CollectedHeap"},
    {offsetof(Bitmaps, reserved), "CollectedHeap::_reserved"},
    {0},
};

// MarkBitMap (gc/shared/markBitMap.hpp; G1CMBitMap up to JDK 11, CMBitMapRO in JDK 8) holds the heap's start and size
// in words as _covered. Soon after them comes _bm, a BitMap: a pointer to the bits, and their number.
static size_t bitmaps_match(const Vm *vm, Address marking, const uint64_t *words, const uint64_t *heap,
                            Bitmaps *found) {
    uint64_t bit_count = heap[1] * WORD_BYTES / vm->format.alignment;
    size_t count = 0;
    for (size_t i = 0; i + MAX_BITMAP_WORDS < MARK_WORDS && count < 2; i++) {
        if (words[i] != heap[0] || words[i + 1] != heap[1])
            continue;
        for (size_t k = i + 3; k < i + MAX_BITMAP_WORDS; k++) {
            if (words[k] == bit_count && words[k - 1] >= PAGE_BYTES && words[k - 1] % PAGE_BYTES == 0 &&
                words[k - 1] != heap[0]) {
                found->places[count] = marking + i * WORD_BYTES;
                found->bits[count++] = words[k - 1];
                i = k;
                break;
            }
        }
    }
    return count;
}

// Which bitmap a pointer names, or -1. A bitmap starts at most a vtable pointer before its copy of the bounds.
static int bitmap_named(const Bitmaps *bitmaps, Address pointer) {
    for (int i = 0; i < 2; i++)
        if (pointer == bitmaps->places[i] || pointer == bitmaps->places[i] - WORD_BYTES)
            return i;
    return -1;
}

// Up to JDK 19, G1ConcurrentMark::_prev_mark_bitmap and _next_mark_bitmap lie side by side after the two bitmaps. The
// word before them may be a bitmap's pointer to itself.
static bool previous_find(Address marking, const uint64_t *words, Bitmaps *found) {
    for (size_t i = 0; i + 1 < MARK_WORDS; i++)
        if (bitmap_named(found, words[i]) + bitmap_named(found, words[i + 1]) == 1)
            found->previous = marking + i * WORD_BYTES;
    return found->previous != 0;
}

// G1CollectedHeap::_cm points to the G1ConcurrentMark (gc/g1/g1ConcurrentMark.hpp; ConcurrentMark in JDK 8). In every
// JDK its second word, _g1h, points back to the heap, and it embeds the bitmaps.
static bool bitmaps_find(Vm *vm, void *part, GError **error) {
    Bitmaps *found = part;
    Address heap = read_address(vm->reader, hotspot(vm)->at.collected_heap);
    uint64_t bounds[2];
    uint64_t members[HEAP_WORDS] = {0};
    read_bytes(vm->reader, heap + found->reserved, bounds, sizeof bounds);
    read_bytes(vm->reader, heap, members, MIN(found->heap_bytes, sizeof members));
    for (size_t i = HEAP_WORDS; i-- > 0;) {
        uint64_t words[MARK_WORDS];
        if (members[i] < PAGE_BYTES || members[i] % WORD_BYTES != 0 ||
            members[i] >> vm->target->arch->address_bits != 0 || members[i] - bounds[0] <= bounds[1] * WORD_BYTES ||
            !target_read(vm->target, members[i], words, sizeof words) || words[1] != heap)
            continue;
        size_t count = bitmaps_match(vm, members[i], words, bounds, found);
        if (count == 1 || (count == 2 && previous_find(members[i], words, found)))
            return true;
    }
    return fail(error, ERROR_UNSUPPORTED, "cannot find G1's mark bitmap in this VM (%s)", vm->version);
}

static const PartType bitmaps_part = {sizeof(Bitmaps), bindings, bitmaps_find};

static bool points_into_its_region(const RegionRecords *regions, uint64_t offset) {
    for (size_t i = 0; i < regions->count; i++) {
        const uint8_t *region = regions->bytes + i * regions->stride;
        Address value = load_u64(region + offset);
        if (value < load_u64(region + regions->bottom) || value > load_u64(region + regions->end))
            return false;
    }
    return true;
}

bool g1_marks_read(Vm *vm, Span heap, const RegionRecords *regions, G1Marks *marks, GError **error) {
    const Bitmaps *bitmaps = vm_part(vm, &bitmaps_part, error);
    if (!bitmaps)
        return false;
    int previous = bitmaps->previous ? bitmap_named(bitmaps, read_address(vm->reader, bitmaps->previous)) : 0;
    if (previous < 0)
        return fail(error, ERROR_TORN, "G1's previous mark bitmap is neither of its two");
    marks->bitmap = (MarkBitmap){bitmaps->bits[previous], heap.start, __builtin_ctz(vm->format.alignment)};

    // The last member of G1HeapRegion (gc/g1/g1HeapRegion.hpp) that points into every region is _parsable_bottom since
    // JDK 20. Before, it is _next_top_at_mark_start, which follows _prev_top_at_mark_start. Neither is among a region's
    // first four words.
    enum { EARLIEST = 4 * WORD_BYTES };
    uint64_t offset = regions->stride - WORD_BYTES;
    while (offset > EARLIEST && !points_into_its_region(regions, offset))
        offset -= WORD_BYTES;
    marks->marked_limit = offset - (bitmaps->previous ? WORD_BYTES : 0);
    if (offset > EARLIEST && points_into_its_region(regions, marks->marked_limit))
        return true;
    return fail(error, ERROR_TORN, "cannot find how far G1 has marked its regions in this VM (%s)", vm->version);
}

// In JDK 8 to 10, HeapRegion (heapRegion.hpp) continues its base class with _rem_set, _hrm_index and
// _allocation_context, and then has _type. The tags are those of HeapRegionType::Tag (heapRegionType.hpp).
G1Tags g1_tags_before_jdk_11(const Vm *vm, uint64_t space_bytes) {
    enum { TYPE_OFFSET = 16, EDEN = 2, SURVIVOR = 3 };
    unsigned humongous = jdk_trait(vm, TRAIT_G1_HUMONGOUS_TAG);
    return (G1Tags){space_bytes + TYPE_OFFSET,
                    EDEN,
                    SURVIVOR,
                    humongous,
                    humongous + 1,
                    jdk_trait(vm, TRAIT_G1_OLD_MASK),
                    jdk_trait(vm, TRAIT_G1_ARCHIVE_MASK) ?: ABSENT};
}
