// Millions of rows mostly share a few values, as sizes, spaces and classes do. So only the values are sorted, and the
// rows are then placed by a counting sort.
#include "commands/document/document.h"

#include "base/bulk.h"

#include <stdlib.h>

enum { MAX_SORT_KEYS = 4, RECENT_BITS = 14, LEAST_VALUES = 512 };

typedef struct {
    size_t count;
    int columns[MAX_SORT_KEYS];
    bool ascending[MAX_SORT_KEYS];
    bool reverse;
} SortKeys;

// A cell for each key, which one row or many have.
typedef struct {
    uint32_t number; // in the order of their first rows
    uint32_t rows;
    Cell cells[];
} Value;

typedef struct {
    Bulk items;
    size_t stride, count;
} Values;

static bool is_quantity(const Cell *cell) {
    return cell->kind == CELL_INTEGER || cell->kind == CELL_LONG || cell->kind == CELL_NUMERAL;
}

static int compare_cells(const Cell *a, const Cell *b) {
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (a->kind == CELL_TEXT)
        return memcmp(a->text, b->text, MIN(a->length, b->length)) ?: compare_u64(a->length, b->length);
    if (a->kind == CELL_NUMERAL) {
        double difference = cell_real(*a) - cell_real(*b);
        return (difference > 0) - (difference < 0);
    }
    if (a->kind == CELL_PACKED)
        return compare_u64(a->length, b->length);
    if (a->kind == CELL_JSON)
        return compare_u64(json_array_size(a->json), json_array_size(b->json));
    return a->kind == CELL_ADDRESS ? compare_u64(a->address, b->address)
                                   : (a->integer > b->integer) - (a->integer < b->integer);
}

static int compare_values(const void *first, const void *second, void *data) {
    const SortKeys *keys = data;
    const Value *a = first;
    const Value *b = second;
    for (size_t i = 0; i < keys->count; i++) {
        const Cell *x = &a->cells[i];
        const Cell *y = &b->cells[i];
        if ((x->kind == CELL_NULL) != (y->kind == CELL_NULL))
            return x->kind == CELL_NULL ? 1 : -1; // last in either direction
        int order = compare_cells(x, y);
        if (order != 0)
            return (is_quantity(x) && is_quantity(y) && !keys->ascending[i]) != keys->reverse ? -order : order;
    }
    return 0;
}

static bool keys_parse(const Document *document, const char *text, SortKeys *keys, GError **error) {
    g_auto(GStrv) names = g_strsplit(text, ",", MAX_SORT_KEYS);
    for (char **name = names; *name; name++) {
        int column = document_column(document, g_strstrip(*name));
        if (column < 0) {
            g_autoptr(GString) known = g_string_new(NULL);
            for (size_t i = 0; i < document->column_count; i++)
                if (!column_is_view_only(&document->columns[i]))
                    g_string_append_printf(known, "%s%s", i ? ", " : "", document->columns[i].key);
            return fail(error, ERROR_USAGE, "%s cannot sort by '%s'; its columns are %s", document->command, *name,
                        known->str);
        }
        keys->ascending[keys->count] = document->columns[column].flags & COLUMN_ASCENDING;
        keys->columns[keys->count++] = column;
    }
    return true;
}

static Value *value_at(const Values *values, size_t index) {
    return (Value *)((char *)values->items.data + index * values->stride);
}

// The free slot after the last value, or NULL.
static Value *value_next(Values *values, const char *scratch, GError **error) {
    size_t size = MAX(values->count + 1, LEAST_VALUES) * values->stride;
    return bulk_reserve(&values->items, size, scratch, error) ? value_at(values, values->count) : NULL;
}

// Gives each row the number of its value. Only recent values are recognised, and by their bits, so some come twice.
static bool values_collect(const Document *document, const SortKeys *keys, Values *values, uint32_t *numbers,
                           GError **error) {
    unsigned bits = MIN(g_bit_storage(document->row_count / 16), RECENT_BITS);
    g_autofree uint32_t *recent = g_new0(uint32_t, 1 << bits);
    for (size_t row = 0; row < document->row_count; row++) {
        Cell cells[MAX_COLUMNS];
        document_row(document, row, cells);
        uint64_t hash = 0;
        for (size_t i = 0; i < keys->count; i++)
            hash = (hash + cells[keys->columns[i]].address) * 0x9e3779b97f4a7c15;
        uint32_t *number = &recent[hash >> (64 - bits)];
        bool known = *number < values->count;
        for (size_t i = 0; known && i < keys->count; i++) {
            const Cell *kept = &value_at(values, *number)->cells[i];
            const Cell *cell = &cells[keys->columns[i]];
            known = kept->kind == cell->kind && kept->length == cell->length && kept->address == cell->address;
        }
        if (!known) {
            Value *value = value_next(values, store_scratch(document->store), error);
            if (!value)
                return false;
            *value = (Value){.number = *number = values->count++};
            for (size_t i = 0; i < keys->count; i++)
                value->cells[i] = cells[keys->columns[i]];
        }
        value_at(values, numbers[row] = *number)->rows++;
    }
    return true;
}

// Values that are equal share a place, which keeps their rows in order.
static bool rows_place(const Document *document, SortKeys *keys, const Values *sorted, const uint32_t *numbers,
                       Store *work, size_t *order) {
    uint32_t *ranks = store_take(work, 2 * sorted->count * sizeof *ranks);
    if (!ranks)
        return false;
    uint32_t *places = ranks + sorted->count;
    for (uint32_t i = 0, rank = 0, place = 0; i < sorted->count; place += value_at(sorted, i++)->rows) {
        if (i == 0 || compare_values(value_at(sorted, i - 1), value_at(sorted, i), keys) != 0)
            places[rank = i] = place;
        ranks[value_at(sorted, i)->number] = rank;
    }
    for (size_t row = 0; row < document->row_count; row++)
        order[places[ranks[numbers[row]]]++] = document_row_origin(document, row);
    return true;
}

bool document_sort(Document *document, const char *keys, bool reverse, GError **error) {
    SortKeys by = {.reverse = reverse};
    if (!keys_parse(document, keys, &by, error))
        return false;
    if (document->row_count == 0)
        return true;
    if (document->row_count > UINT32_MAX)
        return fail(error, ERROR_FAILED, "%zu rows are too many to sort", document->row_count);
    g_autoptr(Store) work = store_new(store_scratch(document->store));
    Values values = {.stride = sizeof(Value) + by.count * sizeof(Cell)};
    uint32_t *numbers = store_take(work, document->row_count * sizeof *numbers);
    size_t *order = numbers ? store_take(document->store, document->row_count * sizeof *order) : NULL;
    bool sorted = order && values_collect(document, &by, &values, numbers, error);
    if (sorted) {
        qsort_r(values.items.data, values.count, values.stride, compare_values, &by);
        sorted = rows_place(document, &by, &values, numbers, work, order);
    }
    bulk_clear(&values.items);
    const GError *failure = store_failure(work) ?: document_failure(document);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    if (sorted)
        document->order = order;
    return sorted;
}
