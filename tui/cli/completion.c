#include "cli/completion.h"

#include <stdbool.h>

char *completion_addition(const GPtrArray *words, const char *typed) {
    const char *first = words->pdata[0];
    size_t length = strlen(first);
    for (guint i = 1; i < words->len; i++)
        while (strncmp(first, words->pdata[i], length) != 0)
            length = g_utf8_prev_char(first + length) - first;
    size_t start = MIN(strlen(typed), length);
    // A path can always be extended, so it is never complete.
    bool is_whole = words->len == 1 && !strpbrk(first, "./");
    return g_strdup_printf("%.*s%s", (int)(length - start), first + start, is_whole ? " " : "");
}
