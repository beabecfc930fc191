#include "analysis/instances.h"

#include <string.h>

typedef struct {
    const Vm *vm;
    const InstanceFilter *filter;
    GHashTable *klasses;
    Instances *found;
} Search;

void instances_clear(Instances *instances) {
    g_free(instances->items);
    *instances = (Instances){0};
}

static bool instances_reserve(Instances *instances, size_t more) {
    if (instances->count + more <= instances->capacity)
        return true;
    size_t capacity = MAX(instances->count + more, instances->capacity + instances->capacity / 2);
    Instance *items = g_try_renew(Instance, instances->items, capacity);
    if (items)
        *instances = (Instances){items, instances->count, capacity};
    return items != NULL;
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
    if (!instances_reserve(found, count))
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
    Instances *from = share;
    Instances *into = ((Search *)data)->found;
    if (into->count == 0) {
        instances_clear(into);
        *into = *from;
        *from = (Instances){0};
    } else if (from->count > 0) {
        if (!instances_reserve(into, from->count))
            return false;
        memcpy(into->items + into->count, from->items, from->count * sizeof *from->items);
        into->count += from->count;
        instances_clear(from);
    }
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
static bool instances_sort(Instances *instances, Span heap) {
    unsigned shift = 12;
    while ((heap.end - heap.start) >> shift > instances->count + 1024)
        shift++;
    size_t stretches = ((heap.end - heap.start) >> shift) + 1;
    g_autofree size_t *next = g_try_new0(size_t, stretches + 1);
    Instance *sorted = next ? g_try_new(Instance, instances->count + 1) : NULL;
    if (!sorted)
        return false;
    for (size_t i = 0; i < instances->count; i++)
        next[((instances->items[i].address - heap.start) >> shift) + 1]++;
    for (size_t i = 1; i < stretches; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < instances->count; i++)
        sorted[next[(instances->items[i].address - heap.start) >> shift]++] = instances->items[i];
    g_free(instances->items);
    *instances = (Instances){sorted, instances->count, instances->count};
    seams_sort(instances, heap, shift);
    return true;
}

bool instances_find(Vm *vm, const InstanceFilter *filter, Instances *found, Census *census, GError **error) {
    static const Visitor visitor = {search_wants, share_new, search_visit, search_merge, share_free};
    g_autoptr(GHashTable) klasses = klass_set_new(filter->klasses);
    Search search = {vm, filter, klasses, found};
    if (!heap_walk(vm, &(WalkOptions){filter->spaces, filter->around, &visitor, .data = &search}, census, error))
        return false;
    return instances_sort(found, census->layout->reserved) ||
           fail(error, ERROR_FAILED, "there is not enough memory to sort %zu objects", found->count);
}
