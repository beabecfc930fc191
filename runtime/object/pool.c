#include "object/pool.h"

#include <stdlib.h>

struct pool *pool_create(uint16_t length) {
    struct pool *pool = metaspace_alloc(sizeof *pool + length * sizeof(union pool_slot));
    if (!pool)
        return NULL;
    pool->length = length;
    pool->tags = metaspace_array(length, 1);
    pool->resolved = metaspace_array(length, 1);
    return pool->tags && pool->resolved ? pool : NULL;
}

// As in HotSpot, the runs follow a table of their 32-bit offsets, each split in two.
bool pool_set_bootstrap_methods(struct pool *pool, uint16_t count, const uint16_t *words, size_t word_count) {
    if (!count)
        return true;
    size_t table_words = 2 * (size_t)count;
    struct u2_array *operands = metaspace_array(table_words + word_count, sizeof(uint16_t));
    if (!operands)
        return false;
    memcpy(operands->data + table_words, words, word_count * sizeof *words);
    uint32_t *offsets = (uint32_t *)operands->data;
    for (size_t i = 0, offset = table_words; i < count; i++, offset += 2 + operands->data[offset + 1])
        offsets[i] = offset;
    pool->operands = operands;
    return true;
}

void pool_set_resolved(struct pool *pool, uint16_t index) {
    __atomic_store_n(&pool->resolved->data[index], true, __ATOMIC_RELEASE);
}

void pool_set_class(struct pool *pool, uint16_t index, struct klass *klass) {
    __atomic_store_n(&pool->resolved_klasses->data[pool->slots[index].low], klass, __ATOMIC_RELAXED);
    __atomic_store_n(&pool->tags->data[index], CONSTANT_CLASS, __ATOMIC_RELEASE);
    pool_set_resolved(pool, index);
}

static int compare_u2(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

int32_t pool_reference_index(const struct pool *pool, uint16_t index) {
    const struct u2_array *map = pool->cache->reference_map;
    const uint16_t *found = bsearch(&index, map->data, map->length, sizeof index, compare_u2);
    return found ? found - map->data : -1;
}

static bool is_reference_entry(enum pool_tag tag) {
    return tag == CONSTANT_STRING || tag == CONSTANT_DYNAMIC;
}

bool pool_link(struct pool *pool) {
    size_t classes = 0, references = 0;
    for (int32_t i = 1; i < pool->length; i++) {
        if (pool_tag(pool, i) == CONSTANT_UNRESOLVED_CLASS)
            pool->slots[i].low = classes++;
        references += is_reference_entry(pool_tag(pool, i));
    }
    struct u2_array *map = metaspace_array(references, sizeof(uint16_t));
    pool->resolved_klasses = metaspace_array(classes, sizeof(struct klass *));
    pool->cache = metaspace_alloc(sizeof *pool->cache);
    if (!map || !pool->resolved_klasses || !pool->cache)
        return false;
    for (int32_t i = 1, element = 0; i < pool->length; i++)
        if (is_reference_entry(pool_tag(pool, i)))
            map->data[element++] = i;
    *pool->cache = (struct pool_cache){.reference_map = map, .pool = pool};
    return true;
}
