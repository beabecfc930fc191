#include "render/formats.h"
#include "render/safe_text.h"

// A spreadsheet runs text that starts like a formula, even when quoted, so an apostrophe goes before it. Some take a
// semicolon for the separator, so that is quoted too. Line breaks are escapes by now.
static void field_append(GString *out, Cell cell) {
    size_t start = out->len;
    cell_append(out, cell, 0);
    if (cell.kind != CELL_TEXT && cell.kind != CELL_JSON && cell.kind != CELL_PACKED)
        return;
    const char *first = out->str + start;
    while (*first == ' ')
        first++;
    if (*first == '=' || *first == '+' || *first == '-' || *first == '@')
        g_string_insert_c(out, (gssize)start, '\'');
    if (out->len > start && !strpbrk(out->str + start, ",;\""))
        return;
    g_autoptr(GString) quoted = g_string_new(out->str + start);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_append_printf(g_string_truncate(out, start), "\"%s\"", quoted->str);
}

static void row_append(const void *style, const Cell *cells, bool is_last G_GNUC_UNUSED, GString *out) {
    const Document *result = style;
    bool first = true;
    for (size_t i = 0; i < result->column_count; i++) {
        if (result->columns[i].flags & COLUMN_TEXT_ONLY)
            continue;
        field_append(first ? out : string_append_bytes(out, ",", 1), cells[i]);
        first = false;
    }
    g_string_append_c(out, '\n');
}

void csv_write(const Document *result, bool continued, Sink *sink) {
    Cell cells[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < result->column_count; i++)
        cells[i] = cell_static(result->columns[i].key);
    if (!continued)
        row_append(result, cells, false, sink->buffer);
    rows_write(result, row_append, result, sink);
}
