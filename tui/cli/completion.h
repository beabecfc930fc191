// What Tab does at either prompt.
#pragma once

#include <glib.h>

// The text to put after `typed`: the continuation common to all the words, and a space if that ends the word. There is
// at least one word. The caller frees it.
char *completion_addition(const GPtrArray *words, const char *typed);
