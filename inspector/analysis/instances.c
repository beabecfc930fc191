#include "analysis/instances.h"

#include <string.h>

typedef struct {
    const Vm *vm;
    const InstanceFilter *filter;
    GHashTable *klasses;
    GArray *proven; // of Instances, one from each share
} Search;

void instances_clear(Instances *instances) {
    bulk_clear(&instances->memory);
    *instances = (Instances){0};
}

static bool instances_reserve(Instances *instances, size_t more, const char *scratch, GError **error) {
    size_t needed = (instances->count + more) * sizeof(Instance);
    if (needed > instances->memory.size &&
        !bulk_resize(&instances->memory, MAX(needed, instances->memory.size * 3 / 2), scratch, error))
        return false;
    instances->items = instances->memory.data;
    return true;
}

GHashTable *klass_set_new(const GPtrArray *klasses) {
    GHashTable *set = klasses ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = 0; set && i < klasses->len; i++)
        g_hash_table_add(set, klasses->pdata[i]);
    return set;
}

static bool search_wants(const Klass *klass, void *data) {
    const Search *search = data;
    return !search->klasses || g_hash_table_contains(search->klasses, klass);
}

static void *share_new(void *data G_GNUC_UNUSED) {
    return g_new0(Instances, 1);
}

static void share_free(void *share) {
    instances_clear(share);
    g_free(share);
}

static bool within(Bounds bounds, uint64_t value) {
    return value >= bounds.least && value <= bounds.most;
}

static bool search_visit(void *share, const HeapObject *objects, size_t count, void *data) {
    const Search *search = data;
    const InstanceFilter *filter = search->filter;
    Instances *found = share;
    if (!instances_reserve(found, count, filter->scratch, NULL))
        return false;
    for (const HeapObject *object = objects; object < objects + count; object++) {
        if (!within(filter->size, object->size) || (filter->around && filter->around - object->address >= object->size))
            continue;
        if (filter->within.end && !span_contains(filter->within, object->address))
            continue;
        int age = heap_object_age(search->vm, object);
        if (within(filter->age, (uint64_t)age))
            found->items[found->count++] =
                (Instance){object->address, age, object->space, object->size / WORD_BYTES, object->klass->index};
    }
    return true;
}

static bool search_merge(void *share, void *data) {
    g_array_append_vals(((Search *)data)->proven, share, 1);
    *(Instances *)share = (Instances){0};
    return true;
}

static int compare_addresses(const void *a, const void *b) {
    return compare_u64(((const Instance *)a)->address, ((const Instance *)b)->address);
}

// Sorts each stretch that holds the seam between two pieces.
static void seams_sort(Instances *instances, Span heap, unsigned shift) {
    Instance *items = instances->items;
    for (size_t first = 0, end; first < instances->count; first = end) {
        bool ordered = true;
        uint64_t stretch = (items[first].address - heap.start) >> shift;
        for (end = first + 1; end < instances->count && (items[end].address - heap.start) >> shift == stretch; end++)
            ordered &= items[end - 1].address < items[end].address;
        if (!ordered)
            qsort(items + first, end - first, sizeof *items, compare_addresses);
    }
}

// A walk interleaves long pieces, each of which is in order. So one counting pass by short stretches of the heap sorts
// all but the seams.
static bool instances_sort(const Search *search, Span heap, Instances *sorted, GError **error) {
    enum { USUAL_PER_STRETCH = 16 };
    const Instances *first = (const Instances *)search->proven->data;
    const Instances *end = first + search->proven->len;
    size_t count = 0;
    for (const Instances *part = first; part < end; part++)
        count += part->count;
    unsigned shift = 12;
    while ((heap.end - heap.start) >> shift > count / USUAL_PER_STRETCH + 1024)
        shift++;
    size_t stretches = ((heap.end - heap.start) >> shift) + 1;
    g_auto(Bulk) places = {0};
    if (!bulk_resize(&places, (stretches + 1) * sizeof(size_t), search->filter->scratch, error) ||
        !instances_reserve(sorted, count, search->filter->scratch, error))
        return false;
    size_t *next = places.data;
    for (const Instances *part = first; part < end; part++)
        for (size_t i = 0; i < part->count; i++)
            next[((part->items[i].address - heap.start) >> shift) + 1]++;
    for (size_t i = 1; i < stretches; i++)
        next[i] += next[i - 1];
    for (const Instances *part = first; part < end; part++)
        for (size_t i = 0; i < part->count; i++)
            sorted->items[next[(part->items[i].address - heap.start) >> shift]++] = part->items[i];
    sorted->count = count;
    seams_sort(sorted, heap, shift);
    return true;
}

static void part_clear(void *part) {
    instances_clear(part);
}

bool instances_find(Vm *vm, const InstanceFilter *filter, Instances *found, Census *census, GError **error) {
    static const Visitor visitor = {search_wants, share_new, search_visit, search_merge, share_free};
    g_autoptr(GHashTable) klasses = klass_set_new(filter->klasses);
    g_autoptr(GArray) proven = g_array_new(FALSE, FALSE, sizeof(Instances));
    g_array_set_clear_func(proven, part_clear);
    Search search = {vm, filter, klasses, proven};
    return heap_walk(vm, &(WalkOptions){filter->spaces, filter->around, &visitor, .data = &search}, census, error) &&
           instances_sort(&search, census->layout->reserved, found, error);
}
