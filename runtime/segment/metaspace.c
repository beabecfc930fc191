#include "segment/metaspace.h"

#include "segment/segment.h"

void *metaspace_alloc(size_t size) {
    uint64_t capacity = (segment->metaspace.end - segment->metaspace.start) & -(uint64_t)OBJECT_ALIGNMENT;
    uint64_t used = __atomic_load_n(&segment->metaspace_used, __ATOMIC_RELAXED);
    do {
        if (size > capacity - used)
            return NULL;
    } while (!__atomic_compare_exchange_n(&segment->metaspace_used, &used, used + align_up(size, OBJECT_ALIGNMENT),
                                          true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    oopvm_address start = segment->metaspace.start + used;
    if (used == 0 || align_up(start, SMALL_PAGE_SIZE) < start + size)
        segment_include_in_cores(start, start + size);
    return (void *)start;
}

char *metaspace_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = metaspace_alloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

oopvm_address metaspace_text(const char *text) {
    size_t length = strnlen(text, UINT16_MAX);
    return (oopvm_address)memcpy(metaspace_alloc(length + 1), text, length);
}

void *metaspace_array(size_t length, size_t element_size) {
    int32_t *array = metaspace_alloc(MAX(sizeof *array, element_size) + length * element_size);
    if (array)
        *array = length;
    return array;
}
