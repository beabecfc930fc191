#include "base/name_index.h"

#include <string.h>
#include <wchar.h>

struct NameIndex {
    const char *entries;
    size_t count, entry_bytes;
    wchar_t keys[]; // of the type for which the C library has a vectorised search
};

// Names differ mostly in their length and their end.
static wchar_t key_of(const char *name) {
    size_t length = strlen(name);
    guint32 key = length;
    for (size_t i = length - MIN(length, 3); i < length; i++)
        key = key << 8 | (guint8)name[i];
    return (wchar_t)key;
}

static const char *const *entry_at(const NameIndex *index, size_t place) {
    return (const char *const *)(index->entries + place * index->entry_bytes);
}

NameIndex *name_index_new(const GArray *entries) {
    NameIndex *index = g_malloc(sizeof *index + entries->len * sizeof *index->keys);
    *index = (NameIndex){entries->data, entries->len, g_array_get_element_size((GArray *)entries)};
    for (size_t i = 0; i < index->count; i++)
        index->keys[i] = key_of(*entry_at(index, i));
    return index;
}

const void *name_index_find(const NameIndex *index, const char *name) {
    wchar_t key = key_of(name);
    const wchar_t *end = index->keys + index->count;
    for (const wchar_t *at = index->keys; (at = wmemchr(at, key, end - at)); at++)
        if (g_str_equal(*entry_at(index, at - index->keys), name))
            return entry_at(index, at - index->keys);
    return NULL;
}
