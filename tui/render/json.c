// Jansson spells the text and the nested values. Rows are joined here, one at a time, so that a long list needs no
// tree of its own.
#include "render/formats.h"
#include "render/safe_text.h"

// ASCII, so that no control character of any kind reaches a terminal.
enum { STYLE = JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };

// Jansson counts DEL among the printable characters.
static int chunk_append(const char *chunk, size_t size, void *out) {
    for (const char *del; (del = memchr(chunk, '\x7f', size)); size -= del + 1 - chunk, chunk = del + 1)
        g_string_append(string_append_bytes(out, chunk, del - chunk), "\\u007F");
    string_append_bytes(out, chunk, size);
    return 0;
}

static bool needs_no_escape(Cell cell) {
    return plain_length(cell.text, cell.length) == cell.length && !memchr(cell.text, '"', cell.length) &&
           !memchr(cell.text, '\\', cell.length);
}

static void value_append(GString *out, Cell cell) {
    if (cell.kind == CELL_NULL) {
        g_string_append(out, "null");
    } else if (cell.kind == CELL_JSON || (cell.kind == CELL_TEXT && !needs_no_escape(cell))) {
        json_auto_t *json = cell_to_json(cell);
        json_dump_callback(json, chunk_append, out, STYLE);
    } else if (cell.kind == CELL_TEXT || cell.kind == CELL_ADDRESS || cell.kind == CELL_LONG) {
        cell_append(g_string_append_c(out, '"'), cell, 0);
        g_string_append_c(out, '"');
    } else {
        cell_append(out, cell, 0);
    }
}

static void rows_write(const Result *result, const char *separator, Sink *sink) {
    GString *out = sink->buffer;
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    size_t columns[MAX_COLUMNS];
    size_t lengths[MAX_COLUMNS];
    for (size_t i = 0; i < result->column_count; i++) {
        if (result->columns[i].flags & COLUMN_TEXT_ONLY)
            continue;
        g_autoptr(GString) label = g_string_new(labels->len ? "," : "");
        value_append(label, cell_static(result->columns[i].key));
        columns[labels->len] = i;
        lengths[labels->len] = label->len + 1;
        g_ptr_array_add(labels, g_strconcat(label->str, ":", NULL));
    }
    for (size_t row = 0; row < result->row_count && sink_drain(sink); row++) {
        Cell cells[MAX_COLUMNS];
        result_row(result, row, cells);
        g_string_append_c(out, '{');
        for (guint i = 0; i < labels->len; i++)
            value_append(string_append_bytes(out, labels->pdata[i], lengths[i]), cells[columns[i]]);
        g_string_append(g_string_append_c(out, '}'), row + 1 < result->row_count ? separator : "\n");
    }
}

void json_lines_write(const Result *result, Sink *sink) {
    rows_write(result, "\n", sink);
}

void json_write(const Result *result, Sink *sink) {
    json_auto_t *top = json_pack("{s:s, s:o, s:f}", "command", result->command, "target",
                                 cell_to_json(cell_static(result->target)), "pause_ms", result->pause_ms);
    json_object_update_missing(top, result->facts);
    if (result->omitted)
        json_object_set_new(top, "omitted_rows", json_integer((json_int_t)result->omitted));
    json_dump_callback(top, chunk_append, g_string_append_c(sink->buffer, '{'), STYLE | JSON_EMBED);
    g_string_append(sink->buffer, ",\"rows\":[\n");
    rows_write(result, ",\n", sink);
    g_string_append(sink->buffer, "]}\n");
}
