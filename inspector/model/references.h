// Where an object's references lie. A class's map is read once; stepping through an object then takes only the
// object's bytes, so any thread may do it. heap/slots.h builds the loop that analyses use on this:
//
//     ReferenceCursor cursor = references_begin(map, bytes, size);
//     for (uint64_t offset; (offset = references_next(&cursor));)
//         follow(pointer_decode(&format->oops, reference_stored(map, bytes + offset)));
//
// That yields the strong ones. Three things are left to the caller: the referent (ReferenceMap.referent_offset), the
// class (ReferenceMap.mirror), and a stack chunk for which references_need_frames holds.
#pragma once

#include "model/fields.h"
#include "model/oop.h"

typedef enum { STRENGTH_STRONG, STRENGTH_SOFT, STRENGTH_WEAK, STRENGTH_FINAL, STRENGTH_PHANTOM } Strength;

// "strong", "soft"...
const char *strength_name(Strength strength);

// References that lie next to each other, as offsets in the object.
typedef struct {
    uint32_t start, end;
} ReferenceRun;

// The kind of data that follows an object's fixed part.
typedef enum { TAIL_NONE, TAIL_ELEMENTS, TAIL_STATICS, TAIL_STACK } ReferenceTail;

typedef struct {
    Address mirror;           // the class's java.lang.Class, which each instance keeps alive
    uint32_t tail_offset;     // Klass.fixed_bytes
    uint32_t count_offset;    // of the int that gives the tail's length
    uint32_t referent_offset; // 0 unless the class is a java.lang.ref.Reference
    uint32_t run_count;
    uint8_t reference_bytes;
    uint8_t tail;     // a ReferenceTail
    uint8_t referent; // the referent's Strength
    struct {
        uint16_t sp, flags, lock_count; // offsets of a stack chunk's fields; the last is 0 where there is none
    } chunk;
    ReferenceRun runs[]; // all within the fixed part
} ReferenceMap;

static inline bool reference_map_is_leaf(const ReferenceMap *map) {
    return map->run_count == 0 && map->tail == TAIL_NONE;
}

// The maps of one attempt's Klasses.
typedef struct {
    Vm *vm;
    GPtrArray *maps;       // by Klass.index; NULL where not yet read
    struct Stacks *stacks; // made for the first chunk whose frames must be decoded
} ReferenceMaps;

ReferenceMaps *reference_maps_new(Vm *vm);
void reference_maps_free(ReferenceMaps *maps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReferenceMaps, reference_maps_free)

// Reads the map on first use, through the VM's reader. It never moves or changes. After a fault it may be empty.
const ReferenceMap *reference_map_of(ReferenceMaps *maps, const Klass *klass);

typedef struct {
    uint64_t next, end; // the rest of the current run
    const ReferenceRun *run, *runs_end;
    const ReferenceMap *map;
    const uint8_t *bytes;
    uint64_t bit, bits_end, locks_left; // for a stack chunk; bits_end is 0 for any other object
} ReferenceCursor;

// Private to the two functions below.
void references_begin_stack(ReferenceCursor *cursor, uint64_t size);
uint64_t references_next_in_stack(ReferenceCursor *cursor);

// `bytes` holds the whole object, of `size` bytes as oop_size gives it. No offset will reach beyond them.
static inline ReferenceCursor references_begin(const ReferenceMap *map, const uint8_t *bytes, uint64_t size) {
    ReferenceCursor cursor = {.run = map->runs, .runs_end = map->runs + map->run_count, .map = map, .bytes = bytes};
    if (map->tail == TAIL_ELEMENTS || map->tail == TAIL_STATICS) {
        cursor.next = map->tail_offset;
        cursor.end = MIN(size, cursor.next + (uint64_t)load_u32(bytes + map->count_offset) * map->reference_bytes);
    } else if (G_UNLIKELY(map->tail == TAIL_STACK)) {
        ReferenceCursor copy = cursor; // so that the cursor's address never escapes, and it stays in registers
        references_begin_stack(&copy, size);
        cursor = copy;
    }
    return cursor;
}

// The offset of the next slot, which may hold null; 0 after the last.
static inline uint64_t references_next(ReferenceCursor *cursor) {
    if (cursor->next >= cursor->end) {
        if (cursor->run == cursor->runs_end) {
            if (G_LIKELY(!cursor->bits_end))
                return 0;
            ReferenceCursor copy = *cursor;
            uint64_t offset = references_next_in_stack(&copy);
            *cursor = copy;
            return offset;
        }
        cursor->next = cursor->run->start;
        cursor->end = cursor->run++->end;
    }
    cursor->next += cursor->map->reference_bytes;
    return cursor->next - cursor->map->reference_bytes;
}

// The slot's bits, which ObjectFormat.oops decodes.
static inline uint64_t reference_stored(const ReferenceMap *map, const uint8_t *slot) {
    return map->reference_bytes == WORD_BYTES ? load_u64(slot) : load_u32(slot);
}

enum { CHUNK_HAS_BITMAP = 0x10 };

// True for a stack chunk that no collection has given a bitmap. A cursor yields only its fields; the rest takes
// references_visit_frames, on the thread that owns the VM's reader.
static inline bool references_need_frames(const ReferenceMap *map, const uint8_t *bytes) {
    return map->tail == TAIL_STACK && !(bytes[map->chunk.flags] & CHUNK_HAS_BITMAP);
}

typedef struct {
    uint64_t offset; // of the slot in its holder
    Address object;  // never 0
    Strength strength;
} Reference;

typedef void ReferenceVisitor(void *data, const Reference *reference);

// Visits, through the VM's reader, the frames' references in a chunk for which references_need_frames is true.
void references_visit_frames(ReferenceMaps *maps, const Oop *chunk, ReferenceVisitor *visit, void *data);

// The field that covers the offset, which in a mirror may be a static of its class; NULL if there is none.
const Field *field_at_offset(Vm *vm, const Oop *holder, uint64_t offset);
// Appends the slot's name in a path: "next" for a field or a static, "[3]" for an element, "(stack)" within a chunk.
void reference_append_name(Vm *vm, const Oop *holder, uint64_t offset, GString *out);
