// The encoding of class files. Unlike UTF-8 it has no zero byte, and spells a character above U+FFFF as two surrogates.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool modified_utf8_is_valid(const uint8_t *bytes, size_t length);

// These two respell the characters above U+FFFF, and copy all other bytes as they are.
char *modified_utf8_from_text(const char *text);
char *modified_utf8_to_text(const char *modified);
