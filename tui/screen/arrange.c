#include "screen/arrange.h"

typedef struct {
    const Document *whole;
    uint32_t *rows; // NULL for all
} Selection;

static void selection_fill(const void *data, size_t row, Cell *cells) {
    const Selection *selection = data;
    document_row(selection->whole, selection->rows ? selection->rows[row] : row, cells);
}

static void selection_free(void *data) {
    g_free(((Selection *)data)->rows);
    g_free(data);
}

// True if the column is already sorted by address, as a list of instances is at first.
static bool addresses_ascend(const Document *result, int column) {
    Cell cells[MAX_COLUMNS];
    Address last = 0;
    for (size_t i = 0; i < result->row_count; last = cells[column].address, i++) {
        document_row(result, i, cells);
        if (cells[column].kind != CELL_ADDRESS || cells[column].address < last)
            return false;
    }
    return true;
}

Sample *sample_arrange(Sample *sample, const char *filter, const char *key, bool reverse, const atomic_bool *cancelled,
                       GError **error) {
    const Document *whole = sample->result;
    if (!filter && !key)
        return sample_ref(sample);
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){whole, filter ? g_try_new(uint32_t, whole->row_count + 1) : NULL};
    g_autoptr(Document) result = document_new(whole->command, whole->columns);
    document_set_source(result, (RowSource){selection_fill, selection, selection_free}, filter ? 0 : whole->row_count);
    if (filter && (!selection->rows || whole->row_count > UINT32_MAX))
        return fail_null(error, ERROR_FAILED, "there is not enough memory to filter so many rows");
    Row row;
    for (size_t i = 0; filter && !*cancelled && row_load(&row, sample, i); i++)
        if (row_matches(&row, filter))
            selection->rows[result->row_count++] = i;
    int column = key ? document_column(result, key) : -1;
    bool is_in_order = column >= 0 && !reverse && addresses_ascend(result, column);
    if (*cancelled)
        return fail_null(error, ERROR_CANCELLED, "cancelled");
    if (column >= 0 && !is_in_order && !document_sort(result, key, reverse, error))
        return NULL;
    DOCUMENT_FOREACH (block, whole, BLOCKS_ABOVE)
        document_copy_block(result, *block);
    return sample_new(g_steal_pointer(&result), sample);
}
