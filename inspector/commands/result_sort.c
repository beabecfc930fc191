#include "commands/result.h"

#include <stdlib.h>

enum { MAX_SORT_KEYS = 4 };

typedef struct {
    size_t count;
    int columns[MAX_SORT_KEYS];
    bool ascending[MAX_SORT_KEYS];
    bool reverse;
} SortKeys;

// What is sorted: a row's place, then a cell for each key.
typedef struct {
    size_t row;
    Cell cells[];
} Entry;

static bool is_quantity(const Cell *cell) {
    return cell->kind == CELL_INTEGER || cell->kind == CELL_LONG || cell->kind == CELL_NUMERAL;
}

static int compare_cells(const Cell *a, const Cell *b) {
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->kind == CELL_TEXT)
        return memcmp(a->text, b->text, MIN(a->length, b->length)) ?: compare_u64(a->length, b->length);
    if (a->kind == CELL_NUMERAL) {
        double difference = g_ascii_strtod(a->text, NULL) - g_ascii_strtod(b->text, NULL);
        return (difference > 0) - (difference < 0);
    }
    if (a->kind == CELL_JSON)
        return compare_u64(json_array_size(a->json), json_array_size(b->json));
    return a->kind == CELL_ADDRESS ? compare_u64(a->address, b->address)
                                   : (a->integer > b->integer) - (a->integer < b->integer);
}

static int compare_entries(const void *first, const void *second, void *data) {
    const SortKeys *keys = data;
    const Entry *a = first;
    const Entry *b = second;
    for (size_t i = 0; i < keys->count; i++) {
        const Cell *x = &a->cells[i];
        const Cell *y = &b->cells[i];
        if ((x->kind == CELL_NULL) != (y->kind == CELL_NULL))
            return x->kind == CELL_NULL ? 1 : -1; // last in either direction
        int order = compare_cells(x, y);
        if (order != 0)
            return (is_quantity(x) && is_quantity(y) && !keys->ascending[i]) != keys->reverse ? -order : order;
    }
    return compare_u64(a->row, b->row);
}

static bool keys_parse(const Result *result, const char *text, SortKeys *keys, GError **error) {
    g_auto(GStrv) names = g_strsplit(text, ",", MAX_SORT_KEYS);
    for (char **name = names; *name; name++) {
        int column = result_column(result, g_strstrip(*name));
        if (column < 0) {
            g_autoptr(GString) known = g_string_new(NULL);
            for (size_t i = 0; i < result->column_count; i++)
                g_string_append_printf(known, "%s%s", i ? ", " : "", result->columns[i].key);
            return fail(error, ERROR_USAGE, "%s cannot sort by '%s'; its columns are %s", result->command, *name,
                        known->str);
        }
        keys->ascending[keys->count] = result->columns[column].flags & COLUMN_ASCENDING;
        keys->columns[keys->count++] = column;
    }
    return true;
}

bool result_sort(Result *result, const char *keys, bool reverse, GError **error) {
    SortKeys by = {.reverse = reverse};
    if (!keys_parse(result, keys, &by, error))
        return false;
    size_t stride = sizeof(Entry) + by.count * sizeof(Cell);
    g_autofree char *entries = g_try_malloc_n(result->row_count + 1, stride);
    g_autofree size_t *order = g_try_new(size_t, result->row_count + 1);
    if (!entries || !order)
        return fail(error, ERROR_FAILED, "there is not enough memory to sort %zu rows", result->row_count);
    for (size_t row = 0; row < result->row_count; row++) {
        Cell cells[MAX_COLUMNS];
        result_row(result, row, cells);
        Entry *entry = (Entry *)(entries + row * stride);
        entry->row = row;
        for (size_t i = 0; i < by.count; i++)
            entry->cells[i] = cells[by.columns[i]];
    }
    qsort_r(entries, result->row_count, stride, compare_entries, &by);
    for (size_t i = 0; i < result->row_count; i++) {
        size_t row = ((const Entry *)(entries + i * stride))->row;
        order[i] = result->order ? result->order[row] : row;
    }
    g_free(result->order);
    result->order = g_steal_pointer(&order);
    return true;
}
