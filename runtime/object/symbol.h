// Interned names in modified UTF-8: equal text is an equal pointer. Safe on any thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct symbol {
    uint32_t hash;
    uint16_t length;
    char body[]; // also terminated by a zero, so it is a C string
};

// NULL if the metaspace is full or the text is longer than 65535 bytes.
struct symbol *symbol_of(const char *text);
void symbols_destroy(void);
