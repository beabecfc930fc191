#include "backends/hotspot/code/oop_map.h"

#include "backends/hotspot/code/blob_details.h"
#include "backends/hotspot/code/offsets.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/unsigned5.h"

enum { MAX_MAPS = 1 << 24, MAX_ENTRIES = 1 << 16 };

// JDK 8's OopMapSet (compiler/oopMap.hpp) has an array of pointers to maps. Since JDK 9 an ImmutableOopMapSet is
// followed by ImmutableOopMapPairs (_pc_offset, _oopmap_offset), and then by the maps.
static Address map_by_index(CodeCache *cache, Address set, uint64_t count, uint64_t index, uint32_t *pc_offset) {
    enum { PAIR_BYTES = 8 };
    __auto_type at = &cache->at->oop_map;
    Reader *reader = cache->vm->reader;
    if (at->set_bytes == ABSENT) {
        Address map = read_address(reader, read_address(reader, set + at->set_maps) + index * WORD_BYTES);
        *pc_offset = read_u32(reader, map + at->map_pc_offset);
        return map;
    }
    Address pairs = set + at->set_bytes;
    *pc_offset = read_u32(reader, pairs + index * PAIR_BYTES);
    return pairs + count * PAIR_BYTES + read_u32(reader, pairs + index * PAIR_BYTES + sizeof *pc_offset);
}

static Address map_find(CodeCache *cache, const CodeBlob *blob, Address pc) {
    uint32_t count = blob->oop_maps ? read_u32(cache->vm->reader, blob->oop_maps + cache->at->oop_map.set_count) : 0;
    for (uint64_t low = 0, high = MIN(count, MAX_MAPS); low < high;) {
        uint64_t middle = (low + high) / 2;
        uint32_t offset;
        Address map = map_by_index(cache, blob->oop_maps, count, middle, &offset);
        if (blob->code.start + offset == pc)
            return map;
        if (blob->code.start + offset < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

GArray *code_oop_map(CodeCache *cache, const CodeBlob *blob, Address pc) {
    __auto_type at = &cache->at->oop_map;
    Reader *reader = cache->vm->reader;
    Address map = map_find(cache, blob, pc);
    if (!map)
        return NULL;
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(OopMapEntry));
    Stream stream = {cache->vm,
                     at->set_bytes == ABSENT ? read_address(reader, map + at->map_data) : map + at->map_bytes};
    uint32_t count = read_u32(reader, map + at->map_count);
    for (uint32_t i = 0; i < MIN(count, MAX_ENTRIES); i++) {
        uint32_t bits = stream_unsigned(&stream);
        uint64_t type = bits & at->type_mask;
        uint64_t number = (uint16_t)bits >> at->register_shift;
        uint32_t other = type == at->saved || type == at->derived ? stream_unsigned(&stream) : 0;
        OopMapEntry entry = {{LOCATION_REGISTER, CONTENT_PRIMITIVE, number}, type == at->saved ? (int)other : -1};
        if (number >= at->first_stack_slot)
            entry.location =
                (Location){LOCATION_STACK, CONTENT_PRIMITIVE, (number - at->first_stack_slot) * SLOT_BYTES};
        if (type == at->oop || type == at->narrow)
            entry.location.content = type == at->oop ? CONTENT_REFERENCE : CONTENT_NARROW_REFERENCE;
        if (type == at->oop || type == at->narrow || type == at->saved)
            g_array_append_val(entries, entry);
    }
    return entries;
}
