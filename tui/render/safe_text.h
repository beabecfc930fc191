// Text from a target, made harmless to a terminal.
#pragma once

#include "base/text.h"
#include "commands/document/document.h"

// True if all bytes are printable ASCII, and none is one of the two others, which may be NUL.
static inline bool is_plain(const char *text, size_t length, char other, char another) {
    typedef int8_t Bytes __attribute__((vector_size(16)));
    Bytes odd = {0};
    if (length < sizeof odd) {
        for (size_t i = 0; i < length; i++)
            if (text[i] < ' ' || text[i] > '~' || text[i] == other || text[i] == another)
                return false;
        return true;
    }
    for (size_t at = 0; at < length; at += sizeof odd) {
        Bytes bytes;
        memcpy(&bytes, text + MIN(at, length - sizeof odd), sizeof bytes);
        odd |= (bytes < ' ') | (bytes > '~') | (bytes == other) | (bytes == another);
    }
    uint64_t halves[2];
    memcpy(halves, &odd, sizeof halves);
    return !(halves[0] | halves[1]);
}

// Appends the text with control characters, direction overrides and bytes that are no UTF-8 written as escapes.
// Returns the columns that it takes.
size_t safe_append(GString *out, const char *text, size_t length);

// As safe_append, for a cell, which is empty if null. `flags` are its column's.
size_t cell_append(GString *out, Cell cell, unsigned flags);
// The columns that cell_append would take.
size_t cell_width(Cell cell, unsigned flags);
