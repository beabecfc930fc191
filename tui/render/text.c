#include "render/formats.h"
#include "render/safe_text.h"

// One very long value shifts its own row, and not every row.
enum { WIDEST_COLUMN = 60, GUTTER = 2 };

typedef struct {
    size_t index, width;
    unsigned flags;
    bool has_text, has_value;
} Shown;

// Numbers stand to the right, and a column that has no value at all is left out.
static size_t columns_measure(const Result *result, bool keep_empty, Shown *shown) {
    size_t count = 0;
    for (size_t i = 0; i < result->column_count; i++)
        if (!(result->columns[i].flags & COLUMN_DATA_ONLY))
            shown[count++] = (Shown){i, strlen(result->columns[i].key), .flags = result->columns[i].flags};
    for (size_t row = 0; row < result->row_count; row++) {
        Cell cells[MAX_COLUMNS];
        result_row(result, row, cells);
        for (Shown *column = shown; column < shown + count; column++) {
            Cell cell = cells[column->index];
            column->has_value |= cell.kind != CELL_NULL;
            column->has_text |= cell.kind == CELL_TEXT || cell.kind == CELL_JSON || cell.kind == CELL_BOOLEAN;
            size_t width = cell_width(cell, column->flags);
            column->width = MAX(column->width, MIN(width, WIDEST_COLUMN));
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (shown[i].has_value || keep_empty)
            shown[kept++] = shown[i];
    return kept;
}

// Spaces are owed, and only written before a value, so that no line ends in them.
static void row_write(const Shown *shown, size_t count, const Cell *cells, GString *out) {
    size_t owed = 0;
    for (const Shown *column = shown; column < shown + count; column++) {
        Cell cell = cells[column->index];
        size_t slack = column->width - MIN(cell_width(cell, column->flags), column->width);
        owed += column->has_text ? 0 : slack;
        if (cell.kind != CELL_NULL && (cell.kind != CELL_TEXT || cell.length > 0)) {
            memset(string_extend(out, owed), ' ', owed);
            cell_append(out, cell, column->flags);
            owed = 0;
        }
        owed += GUTTER + (column->has_text ? slack : 0);
    }
    g_string_append_c(out, '\n');
}

static void table_write(const Result *result, bool continued, Sink *sink) {
    Shown shown[MAX_COLUMNS];
    Cell cells[MAX_COLUMNS];
    size_t count = columns_measure(result, continued, shown);
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < result->column_count; i++) {
        g_ptr_array_add(titles, g_ascii_strup(result->columns[i].key, -1));
        cells[i] = cell_static(titles->pdata[i]);
    }
    if (!continued)
        row_write(shown, count, cells, sink->buffer);
    for (size_t row = 0; row < result->row_count && sink_drain(sink); row++) {
        result_row(result, row, cells);
        row_write(shown, count, cells, sink->buffer);
    }
}

static void lines_write(const GPtrArray *lines, Sink *sink) {
    for (guint i = 0; i < lines->len && sink_drain(sink); i++) {
        safe_append(sink->buffer, lines->pdata[i], strlen(lines->pdata[i]));
        g_string_append_c(sink->buffer, '\n');
    }
}

void text_write(const Result *result, bool continued, Sink *sink) {
    GString *out = sink->buffer;
    bool has_table = result->row_count > 0 && !result->prose_only;
    lines_write(result->heading, sink);
    if (has_table && result->heading->len > 0)
        g_string_append_c(out, '\n');
    if (has_table)
        table_write(result, continued, sink);
    if (has_table && result->omitted)
        g_string_append_printf(out, "... and %zu more rows; --limit 0 shows all\n", result->omitted);
    if (has_table && result->footing->len > 0)
        g_string_append_c(out, '\n');
    lines_write(result->footing, sink);
    if (result->pause_ms > 0)
        g_string_append_printf(out, "The target was paused for %.1f ms.\n", result->pause_ms);
}
