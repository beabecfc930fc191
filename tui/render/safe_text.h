// Text from a target, made harmless to a terminal.
#pragma once

#include "base/bytes.h"
#include "commands/result.h"

// Lengthens the string and returns its new part. A call into GLib for each cell would take half of a long listing's
// time.
static inline char *string_extend(GString *string, size_t count) {
    size_t start = string->len;
    if (start + count < string->allocated_len)
        string->str[string->len += count] = '\0';
    else
        g_string_set_size(string, start + count);
    return string->str + start;
}

static inline GString *string_append_bytes(GString *string, const char *bytes, size_t count) {
    memcpy(string_extend(string, count), bytes, count);
    return string;
}

// How many bytes at the start are printable ASCII. In a word that has any other, some byte's top bit is or becomes set.
static inline size_t plain_length(const char *text, size_t length) {
    const uint64_t ones = 0x0101010101010101;
    size_t plain = 0;
    for (; plain + sizeof ones <= length; plain += sizeof ones) {
        uint64_t word = load_u64((const uint8_t *)text + plain);
        if (((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones)
            break;
    }
    while (plain < length && text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    return plain;
}

// Appends the text with control characters, direction overrides and bytes that are no UTF-8 spelled as escapes.
// Returns the columns that it takes.
size_t safe_append(GString *out, const char *text, size_t length);

// The same for a cell, which is empty if null. `flags` are its column's.
size_t cell_append(GString *out, Cell cell, unsigned flags);
// The columns that cell_append would take.
size_t cell_width(Cell cell, unsigned flags);
