// java.lang.String, as in JDK 17: Latin-1 when every character fits, otherwise UTF-16 in native byte order.
#pragma once

#include "object/object.h"

enum { STRING_LATIN1, STRING_UTF16 };

static inline oop string_value(oop string) {
    return slot_load(object_field(string, well_known.string_value));
}

static inline uint8_t string_coder(oop string) {
    return *(uint8_t *)object_field(string, well_known.string_coder);
}

static inline int32_t string_length(oop string) {
    return array_length(string_value(string)) >> string_coder(string);
}

static inline uint16_t string_char_at(oop string, int32_t index) {
    const void *data = array_data(string_value(string));
    return string_coder(string) == STRING_UTF16 ? ((const uint16_t *)data)[index] : ((const uint8_t *)data)[index];
}

// For the caller to g_free. A lone surrogate becomes '?'. `size` may be NULL.
char *string_to_utf8(oop string, size_t *size);

// The string table's entry of that text, which is `string` itself if there was none. NULL if the metaspace is full.
oop string_table_add(oop string);
// Drops the entries that a collection has cleared.
void string_table_sweep(void);
void string_table_destroy(void);
