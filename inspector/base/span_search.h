// Binary searches in sorted arrays.
#pragma once

#include "base/address.h"

#include <glib.h>
#include <stdlib.h>

static inline int compare_address_with_span(const void *address, const void *span) {
    return *(const Address *)address < ((const Span *)span)->start
               ? -1
               : *(const Address *)address >= ((const Span *)span)->end;
}

// The items begin with a Span, are in address order, and do not overlap. Returns the one that holds the address, or
// NULL.
static inline const void *span_search(const GArray *items, Address address) {
    return items->len ? bsearch(&address, items->data, items->len, g_array_get_element_size((GArray *)items),
                                compare_address_with_span)
                      : NULL;
}

// For items that are sorted by the uint64_t at this offset in each: the index of the first whose key is not below
// `key`.
static inline guint lower_bound(const GArray *items, size_t offset, uint64_t key) {
    size_t size = g_array_get_element_size((GArray *)items);
    guint first = 0;
    for (guint count = items->len; count > 0; count /= 2)
        if (compare_leading_u64(items->data + (first + count / 2) * size + offset, &key) < 0)
            first += count - count / 2;
    return first;
}
