#include "screen/arrange.h"

enum { MAX_VALUES = 20 * 1000 };

typedef struct {
    const Result *whole;
    uint32_t *rows; // NULL for all
} Selection;

static void selection_fill(const void *data, size_t row, Cell *cells) {
    const Selection *selection = data;
    result_row(selection->whole, selection->rows ? selection->rows[row] : row, cells);
}

static void selection_free(void *data) {
    g_free(((Selection *)data)->rows);
    g_free(data);
}

// As a list of instances is to begin with.
static bool addresses_ascend(const Result *result, int column) {
    Cell cells[MAX_COLUMNS];
    Address last = 0;
    for (size_t i = 0; i < result->row_count; last = cells[column].address, i++) {
        result_row(result, i, cells);
        if (cells[column].kind != CELL_ADDRESS || cells[column].address < last)
            return false;
    }
    return true;
}

// Millions of rows mostly share a few values, as sizes and spaces do. So only the values are sorted, and the rows are
// dealt out by them, which is far faster and can be cancelled. False if there are too many values.
static bool rows_deal(const Result *result, Selection *selection, int column, bool reverse,
                      const atomic_bool *cancelled) {
    const Column columns[] = {result->columns[column], {.key = "(group)"}, {0}};
    g_autoptr(Result) values = result_new(result->command, columns);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *counts = g_new0(uint32_t, MAX_VALUES);
    g_autofree uint32_t *places = g_new0(uint32_t, MAX_VALUES);
    g_autofree uint16_t *group_of = g_try_new(uint16_t, result->row_count);
    g_autofree uint32_t *rows = g_try_new(uint32_t, result->row_count);
    Cell cells[MAX_COLUMNS];
    for (size_t i = 0; i < result->row_count; i++) {
        result_row(result, i, cells);
        void *bits = GSIZE_TO_POINTER(cells[column].kind == CELL_NULL ? UINT64_MAX / 3 : cells[column].address);
        size_t group = GPOINTER_TO_SIZE(g_hash_table_lookup(groups, bits));
        if (!group_of || !rows || *cancelled || (!group && values->row_count == MAX_VALUES))
            return false;
        if (!group) {
            result_add(values, cells[column], cell_integer((int64_t)values->row_count));
            g_hash_table_insert(groups, bits, GSIZE_TO_POINTER(group = values->row_count));
        }
        counts[group_of[i] = group - 1]++;
    }
    if (!result_sort(values, columns[0].key, reverse, NULL))
        return false;
    for (uint32_t i = 0, place = 0; i < values->row_count; i++) {
        result_row(values, i, cells);
        places[cells[1].integer] = place;
        place += counts[cells[1].integer];
    }
    for (size_t i = 0; i < result->row_count; i++)
        rows[places[group_of[i]]++] = selection->rows ? selection->rows[i] : i;
    g_free(selection->rows);
    selection->rows = g_steal_pointer(&rows);
    return true;
}

Sample *sample_arrange(Sample *sample, const char *filter, const char *key, bool reverse, const atomic_bool *cancelled,
                       GError **error) {
    const Result *whole = sample->result;
    if (!filter && !key)
        return sample_ref(sample);
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){whole, filter ? g_try_new(uint32_t, whole->row_count + 1) : NULL};
    g_autoptr(Result) result = result_new(whole->command, whole->columns);
    result_set_source(result, (RowSource){selection_fill, selection, selection_free}, filter ? 0 : whole->row_count);
    if (filter && (!selection->rows || whole->row_count > UINT32_MAX)) {
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "there is not enough memory to filter so many rows");
        return NULL;
    }
    Row row;
    for (size_t i = 0; filter && !*cancelled && row_load(&row, sample, i); i++)
        if (row_matches(&row, filter))
            selection->rows[result->row_count++] = i;
    int column = key ? result_column(result, key) : -1;
    bool is_in_order =
        column >= 0 && result->row_count > MAX_VALUES && result->row_count <= UINT32_MAX &&
        ((!reverse && addresses_ascend(result, column)) || rows_deal(result, selection, column, reverse, cancelled));
    if (*cancelled) {
        g_set_error(error, OOPSCOPE_ERROR, ERROR_CANCELLED, "cancelled");
        return NULL;
    }
    if (column >= 0 && !is_in_order && !result_sort(result, key, reverse, error))
        return NULL;
    for (guint i = 0; i < whole->heading->len; i++)
        result_heading(result, "%s", (char *)whole->heading->pdata[i]);
    return sample_new(g_steal_pointer(&result), sample);
}
