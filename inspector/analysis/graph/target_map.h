// Maps a few objects, by Address or by Position, to numbers. A loop over the whole heap can afford to look up every
// object or reference in it, since a Bloom filter rules out nearly all without touching the hash table.
#pragma once

#include "analysis/graph/numbering.h"

enum { TARGET_FILTER_BITS = 16 };

// A zeroed TargetMap is empty.
typedef struct {
    GHashTable *numbers;
    uint64_t filter[(1 << TARGET_FILTER_BITS) / 64];
} TargetMap;

static inline uint64_t target_filter_bit(uint64_t key) {
    return key * HASH_MULTIPLIER >> (64 - TARGET_FILTER_BITS);
}

// The number must not be 0.
static inline void target_map_put(TargetMap *map, uint64_t key, uint32_t number) {
    map->numbers = map->numbers ?: g_hash_table_new(NULL, NULL);
    g_hash_table_insert(map->numbers, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(number));
    bit_set(map->filter, target_filter_bit(key));
}

// The object's number, or 0 if it is not in the map.
ALWAYS_INLINE uint32_t target_map_get(const TargetMap *map, uint64_t key) {
    bool may_be_there = G_UNLIKELY(bit_test(map->filter, target_filter_bit(key)));
    return may_be_there ? GPOINTER_TO_UINT(g_hash_table_lookup(map->numbers, GSIZE_TO_POINTER(key))) : 0;
}

static inline void target_map_clear(TargetMap *map) {
    g_clear_pointer(&map->numbers, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TargetMap, target_map_clear)
