// Constant pools, encoded as in JDK 17. A parser fills one, and klass_define takes it over.
#pragma once

#include "object/klass.h"

enum pool_tag {
    CONSTANT_INVALID = 0,
    CONSTANT_UTF8 = 1,
    CONSTANT_INTEGER = 3,
    CONSTANT_FLOAT = 4,
    CONSTANT_LONG = 5,
    CONSTANT_DOUBLE = 6,
    CONSTANT_CLASS = 7,
    CONSTANT_STRING = 8,
    CONSTANT_FIELDREF = 9,
    CONSTANT_METHODREF = 10,
    CONSTANT_INTERFACE_METHODREF = 11,
    CONSTANT_NAME_AND_TYPE = 12,
    CONSTANT_METHOD_HANDLE = 15,
    CONSTANT_METHOD_TYPE = 16,
    CONSTANT_DYNAMIC = 17,
    CONSTANT_INVOKE_DYNAMIC = 18,
    CONSTANT_UNRESOLVED_CLASS = 100,
};

// Tag                       low                         high
// (UNRESOLVED_)CLASS        set by klass_define         name
// FIELDREF, *METHODREF      class                       name and type
// NAME_AND_TYPE             name                        descriptor
// METHOD_HANDLE             reference kind              reference
// METHOD_TYPE               descriptor
// DYNAMIC, INVOKE_DYNAMIC   bootstrap method            name and type
union pool_slot {
    struct symbol *symbol; // UTF8 and STRING
    uint64_t bits;         // of a number; an int or a float has the low half
    struct {
        uint16_t low, high;
    };
};

struct pool_cache {
    oop *resolved_references;       // a handle to an Object[], or NULL if no entry needs one
    struct u2_array *reference_map; // for each element, its entry: every STRING and DYNAMIC one, in order
    int32_t entry_count;            // always 0: bytecode is never rewritten to point into the cache
    struct pool *pool;
};

struct pool {
    struct u1_array *tags;
    struct pool_cache *cache;
    struct instance_klass *holder;
    struct u2_array *operands; // see pool_set_bootstrap_methods
    struct klass_array *resolved_klasses;
    struct u1_array *resolved; // for each entry, whether it has been resolved
    uint16_t major_version, minor_version, source_file_name_index;
    int32_t length;
    union pool_slot slots[];
};

// All tags start as CONSTANT_INVALID. NULL if the metaspace is full. Give class entries CONSTANT_UNRESOLVED_CLASS.
struct pool *pool_create(uint16_t length);
// `words` holds `count` runs of {method handle, argument count, arguments...}, as the BootstrapMethods attribute does,
// in native byte order. False if the metaspace is full.
bool pool_set_bootstrap_methods(struct pool *pool, uint16_t count, const uint16_t *words, size_t word_count);

static inline enum pool_tag pool_tag(const struct pool *pool, uint16_t index) {
    return __atomic_load_n(&pool->tags->data[index], __ATOMIC_ACQUIRE);
}

static inline struct symbol *pool_class_name(const struct pool *pool, uint16_t index) {
    return pool->slots[pool->slots[index].high].symbol;
}

// NULL while the entry is unresolved.
static inline struct klass *pool_class(const struct pool *pool, uint16_t index) {
    if (pool_tag(pool, index) != CONSTANT_CLASS)
        return NULL;
    return __atomic_load_n(&pool->resolved_klasses->data[pool->slots[index].low], __ATOMIC_RELAXED);
}

void pool_set_class(struct pool *pool, uint16_t index, struct klass *klass);
// Tells inspectors that a field, method or invokedynamic entry has been resolved.
void pool_set_resolved(struct pool *pool, uint16_t index);

// The element of cache->resolved_references that belongs to a STRING or DYNAMIC entry.
int32_t pool_reference_index(const struct pool *pool, uint16_t index);

// For klass_define: numbers the class entries and makes the cache. False if the metaspace is full.
bool pool_link(struct pool *pool);
