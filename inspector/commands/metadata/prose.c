#include "commands/metadata/prose.h"

const char *nuls_escape(GString *text) {
    if (strlen(text->str) == text->len)
        return text->str;
    g_autoptr(GString) raw = g_string_new_len(text->str, (gssize)text->len);
    g_string_truncate(text, 0);
    for (const char *part = raw->str; part <= raw->str + raw->len; part += strlen(part) + 1)
        g_string_append(g_string_append(text, part == raw->str ? "" : "\\x00"), part);
    return text->str;
}

void prose_add(Result *result, GString *line) {
    g_ptr_array_add(result->heading, g_strdup(nuls_escape(line)));
    g_string_truncate(line, 0);
}
