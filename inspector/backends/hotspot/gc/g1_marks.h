// G1's mark bitmaps and the region fields that go with them, none of which is exported. Each is found by its shape.
#pragma once

#include "model/heap_layout.h"

// Copies of the VM's region structures, one after another.
typedef struct {
    const uint8_t *bytes;
    size_t count, stride;
    uint64_t bottom, end; // offsets within each
} RegionRecords;

typedef struct {
    MarkBitmap bitmap;
    // The offset, in a region, of the address below which only marked objects can be parsed: the previous marking's
    // top-at-mark-start up to JDK 19, and the parsable bottom since.
    uint64_t marked_limit;
} G1Marks;

bool g1_marks_read(Vm *vm, Span heap, const RegionRecords *regions, G1Marks *marks, GError **error);

// The tags of a region's type.
typedef struct {
    uint64_t offset; // of the tag in a region
    uint64_t eden, survivor, humongous_start, humongous_continuation, old_mask, archive_mask;
} G1Tags;

// The tags that JDK 8 to 10 do not export, given the size of a region's base class.
G1Tags g1_tags_before_jdk_11(const Vm *vm, uint64_t space_bytes);
