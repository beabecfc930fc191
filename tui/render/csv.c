#include "render/formats.h"
#include "render/safe_text.h"

// A spreadsheet runs text that starts like a formula, even when quoted, so an apostrophe goes before it. Some take a
// semicolon for the separator, so that is quoted too. Line breaks are escapes by now.
static void field_append(GString *out, Cell cell) {
    size_t start = out->len;
    cell_append(out, cell, 0);
    if (cell.kind != CELL_TEXT && cell.kind != CELL_JSON)
        return;
    const char *text = out->str + start;
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        g_string_insert_c(out, (gssize)start, '\'');
    if (out->len > start && !strpbrk(out->str + start, ",;\""))
        return;
    g_autoptr(GString) quoted = g_string_new(out->str + start);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_append_printf(g_string_truncate(out, start), "\"%s\"", quoted->str);
}

static void row_write(const Result *result, const Cell *cells, GString *out) {
    bool first = true;
    for (size_t i = 0; i < result->column_count; i++) {
        if (result->columns[i].flags & COLUMN_TEXT_ONLY)
            continue;
        field_append(first ? out : g_string_append_c(out, ','), cells[i]);
        first = false;
    }
    g_string_append_c(out, '\n');
}

void csv_write(const Result *result, bool continued, Sink *sink) {
    Cell cells[MAX_COLUMNS];
    for (size_t i = 0; i < result->column_count; i++)
        cells[i] = cell_static(result->columns[i].key);
    if (!continued)
        row_write(result, cells, sink->buffer);
    for (size_t row = 0; row < result->row_count && sink_drain(sink); row++) {
        result_row(result, row, cells);
        row_write(result, cells, sink->buffer);
    }
}
