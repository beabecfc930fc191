// Looks an address up in an array whose items begin with a Span, are in address order, and do not overlap.
#pragma once

#include "base/address.h"

#include <glib.h>
#include <stdlib.h>

static inline int compare_address_with_span(const void *address, const void *span) {
    return *(const Address *)address < ((const Span *)span)->start
               ? -1
               : *(const Address *)address >= ((const Span *)span)->end;
}

// The item that holds the address, or NULL.
static inline const void *span_search(const GArray *items, Address address) {
    return items->len ? bsearch(&address, items->data, items->len, g_array_get_element_size((GArray *)items),
                                compare_address_with_span)
                      : NULL;
}
