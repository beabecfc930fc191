#include "commands/result.h"

Result *result_new(const char *command, const Column *columns) {
    Result *result = g_new(Result, 1);
    *result = (Result){
        .command = command,
        .facts = json_object(),
        .long_list = g_ptr_array_new_with_free_func(free),
        .heading = g_ptr_array_new_with_free_func(g_free),
        .footing = g_ptr_array_new_with_free_func(g_free),
        .remarks = g_array_new(FALSE, FALSE, sizeof(Remark)),
        .cells = g_array_new(FALSE, TRUE, sizeof(Cell)),
        .texts = g_string_chunk_new((size_t)16 * 1024),
        .nested = json_array(),
    };
    result_set_columns(result, columns);
    return result;
}

void result_free(Result *result) {
    if (result->source.free)
        result->source.free(result->source.data);
    json_decref(result->facts);
    json_decref(result->nested);
    g_ptr_array_unref(result->long_list);
    g_ptr_array_unref(result->heading);
    g_ptr_array_unref(result->footing);
    g_array_unref(result->remarks);
    g_array_unref(result->cells);
    g_string_chunk_free(result->texts);
    g_free(result->order);
    g_free(result->target);
    g_free(result);
}

void result_set_columns(Result *result, const Column *columns) {
    result->columns = columns;
    result->sort = NULL;
    for (result->column_count = 0; columns && columns[result->column_count].key;)
        result->column_count++;
    g_assert(result->column_count <= MAX_COLUMNS && result->row_count == 0);
}

int result_column(const Result *result, const char *key) {
    for (size_t i = 0; i < result->column_count; i++)
        if (g_str_equal(result->columns[i].key, key))
            return (int)i;
    return -1;
}

void result_add_cells(Result *result, const Cell *cells, size_t count) {
    g_assert(count <= result->column_count);
    g_array_append_vals(result->cells, cells, count);
    if (count < result->column_count)
        g_array_set_size(result->cells, result->cells->len + result->column_count - count);
    result->row_count++;
}

void result_set_source(Result *result, RowSource source, size_t row_count) {
    result->source = source;
    result->row_count = row_count;
}

void result_row(const Result *result, size_t row, Cell *cells) {
    row = result->order ? result->order[row] : row;
    if (result->source.fill)
        result->source.fill(result->source.data, row, cells);
    else
        memcpy(cells, &g_array_index(result->cells, Cell, row * result->column_count),
               result->column_count * sizeof(Cell));
}

void result_limit(Result *result, size_t rows) {
    result->omitted += result->row_count - MIN(rows, result->row_count);
    result->row_count = MIN(rows, result->row_count);
}

void result_fact(Result *result, const char *key, Cell value) {
    json_object_set_new(result->facts, key, cell_to_json(value));
}

void result_long_fact_add(Result *result, json_t *item) {
    char *text = json_dumps(item, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (text)
        g_ptr_array_add(result->long_list, text);
    json_decref(item);
}

void result_heading(Result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(result->heading, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void remark_add(Result *result, GPtrArray *lines, RemarkKind kind, char *text) {
    Remark remark = {kind, g_string_chunk_insert(result->texts, text)};
    g_array_append_val(result->remarks, remark);
    g_ptr_array_add(lines, text);
}

void result_heading_warning(Result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    remark_add(result, result->heading, REMARK_WARNING, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void result_remark(Result *result, RemarkKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    remark_add(result, result->footing, kind, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static Cell cell_copy(Result *result, const char *text, size_t length) {
    return (Cell){CELL_TEXT, length, .text = g_string_chunk_insert_len(result->texts, text, (gssize)length)};
}

Cell cell_text(Result *result, const char *text) {
    return text ? cell_copy(result, text, strlen(text)) : NO_CELL;
}

Cell cell_string(Result *result, const GString *text) {
    return text ? cell_copy(result, text->str, text->len) : NO_CELL;
}

Cell cell_printf(Result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return cell_text(result, text);
}

Cell cell_decimal(Result *result, double value, int decimals) {
    char format[16];
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(format, sizeof format, "%%.%df", decimals);
    Cell cell = cell_text(result, g_ascii_formatd(text, sizeof text, format, value));
    cell.kind = g_ascii_isdigit(text[text[0] == '-']) ? CELL_NUMERAL : CELL_TEXT; // "inf" is no JSON number
    return cell;
}

Cell cell_json(Result *result, json_t *json) {
    json_array_append_new(result->nested, json);
    return json ? (Cell){CELL_JSON, .json = json} : NO_CELL;
}

json_t *cell_to_json(Cell cell) {
    switch (cell.kind) {
    case CELL_BOOLEAN:
        return json_boolean(cell.integer);
    case CELL_INTEGER:
        return json_integer(cell.integer);
    case CELL_LONG:
        return json_sprintf("%" PRId64, cell.integer);
    case CELL_ADDRESS:
        return json_sprintf(ADDRESS_FORMAT, cell.address);
    case CELL_TEXT: {
        json_t *text = json_stringn(cell.text, cell.length);
        g_autofree char *mended = text ? NULL : g_utf8_make_valid(cell.text, cell.length);
        return text ?: json_string(mended);
    }
    case CELL_NUMERAL:
        return json_real(g_ascii_strtod(cell.text, NULL));
    case CELL_JSON:
        return json_incref(cell.json);
    default:
        return json_null();
    }
}
