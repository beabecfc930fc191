// What a user looks for in strings. Any thread may match.
#pragma once

#include "base/error.h"

typedef struct TextPattern TextPattern;

// `typed` is a text to find anywhere or, if it has a '*', a glob for the whole string; NULL matches everything. A bad
// regular expression is ERROR_USAGE.
TextPattern *text_pattern_new(const char *typed, bool is_regex, bool ignore_case, GError **error);
void text_pattern_free(TextPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextPattern, text_pattern_free)

// The text is valid UTF-8, and may hold NULs.
bool text_pattern_matches(const TextPattern *pattern, const char *text, size_t length);
