// Decides how wide a table's columns are, and draws them.
#include "screen/painters.h"

enum { NARROW_SCREEN = 100, LEAST_TEXT = 14, LEAST_BAR = 6, WIDEST_BAR = 24, ROWS_SURVEYED = 200 };

static char *title_of(const TableColumn *column) {
    return column->title ? g_strdup(column->title) : g_strdelimit(g_ascii_strup(column->key, -1), "_", ' ');
}

static void columns_place(Table *table) {
    g_autoptr(GArray) derived = table->columns ? NULL : columns_derive(table->source, ROWS_SURVEYED);
    const Document *result = table->shown->result;
    table->placed = g_array_new(FALSE, TRUE, sizeof(PlacedColumn));
    for (const TableColumn *column = table->columns ?: (TableColumn *)derived->data; column->key; column++) {
        int index = document_column(result, column->key);
        if (index >= 0)
            g_array_append_vals(
                table->placed, &(PlacedColumn){*column, .wanted = !!(result->columns[index].flags & COLUMN_ALWAYS)}, 1);
    }
}

static int spot_columns(const Spot *spot) {
    Pen pen = pen_dry();
    spot->column->paint(&pen, spot);
    return pen.x;
}

// Columns only ever widen, so that scrolling and refreshing do not make them jump. One without any value is left out.
static void columns_measure(Table *table, size_t first, size_t count) {
    Row row;
    for (size_t index = first; index < first + count && row_load(&row, table->shown, index); index++) {
        for (guint i = 0; i < table->placed->len; i++) {
            PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
            Spot spot = {table, &placed->column, &row, row_cell(&row, placed->column.key)};
            int columns = placed->column.fit == FIT_BAR ? LEAST_BAR : spot_columns(&spot);
            placed->wanted = MAX(placed->wanted, columns);
        }
    }
}

// Bars are scaled to the largest value near the top, which is the largest of all in a list that is sorted by it.
static void bars_scale(Table *table) {
    table->largest = 1;
    for (guint i = 0; i < table->placed->len; i++) {
        const TableColumn *column = &g_array_index(table->placed, PlacedColumn, i).column;
        Row row;
        for (size_t index = 0; column->fit == FIT_BAR && index < ROWS_SURVEYED; index++) {
            if (row_load(&row, table->source, index))
                table->largest = MAX(table->largest, row_integer(&row, column->key));
            if (row_load(&row, table->shown, table->top + index))
                table->largest = MAX(table->largest, row_integer(&row, column->key));
        }
    }
}

static PlacedColumn *widest_text(const Table *table) {
    PlacedColumn *widest = NULL;
    for (guint i = 0; i < table->placed->len; i++) {
        PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
        if (placed->column.fit == FIT_TEXT && placed->width > (widest ? widest->width : LEAST_TEXT))
            widest = placed;
    }
    return widest;
}

static void columns_fit(Table *table, Area area, const char *sorted) {
    int gutter = area.width < NARROW_SCREEN ? 1 : 2;
    int spare = area.width - 1 + gutter;
    PlacedColumn *bar = NULL;
    for (guint i = 0; i < table->placed->len; i++) {
        PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
        const TableColumn *column = &placed->column;
        g_autofree char *title = title_of(column);
        bool is_sorted = column->fit < FIT_BAR && g_strcmp0(column->key, sorted) == 0;
        bool is_shown = placed->wanted > 0 && (area.width >= column->least_screen || is_sorted);
        placed->width = is_shown ? MAX(MIN(placed->wanted, area.width), (int)strlen(title) + is_sorted) : 0;
        if (is_shown && column->fit == FIT_BAR) {
            bar = placed;
            bar->width = MAX(LEAST_BAR, area.width / 10);
        }
        spare -= is_shown ? placed->width + gutter : 0;
    }
    for (PlacedColumn *widest; spare < 0 && (widest = widest_text(table)); spare++)
        widest->width--;
    if (bar && spare > 0)
        bar->width = MAX(bar->width, MIN(bar->width + spare, WIDEST_BAR));
    int x = area.x + 1;
    for (guint i = 0; i < table->placed->len; i++) {
        PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
        int available = MAX(area.x + area.width - x, 0);
        // A truncated number or address could be mistaken for the whole.
        placed->width = placed->width <= available ? placed->width : placed->column.fit == FIT_TEXT ? available : 0;
        placed->x = x;
        x += placed->width ? placed->width + gutter : 0;
    }
}

static Pen pen_for(Pen line, const PlacedColumn *placed, int columns) {
    line.end = MIN(line.end, placed->x + placed->width);
    line.x = placed->x + (placed->column.fit == FIT_NUMBER ? MAX(placed->width - columns, 0) : 0);
    return line;
}

static void titles_draw(const Table *table, const char *sorted) {
    const Document *result = table->shown->result;
    for (guint i = 0; i < table->placed->len; i++) {
        const PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
        const TableColumn *column = &placed->column;
        bool is_sorted = column->fit < FIT_BAR && g_strcmp0(column->key, sorted) == 0;
        bool descends = column->fit == FIT_NUMBER &&
                        !(result->columns[document_column(result, column->key)].flags & COLUMN_ASCENDING);
        g_autofree char *title = title_of(column);
        Pen pen = pen_for(pen_at(table->titles, 0), placed, (int)strlen(title) + is_sorted);
        pen_write(&pen, is_sorted ? ROLE_KEY : ROLE_STRONG, title);
        if (is_sorted)
            pen_write(&pen, ROLE_KEY, descends != table->reverse ? glyph("▾", "v") : glyph("▴", "^"));
    }
}

static bool row_alerts(const Row *row) {
    const Document *result = row->sample->result;
    for (size_t i = 0; i < result->column_count; i++)
        if (result->columns[i].flags & COLUMN_ALERT && row->cells[i].integer)
            return true;
    return false;
}

static void row_draw(const Table *table, const Row *row) {
    Pen line = pen_at(table->body, (int)(row->index - table->top));
    bool alerts = row_alerts(row);
    line.forced = alerts ? ROLE_ERROR : ROLE_PLAIN;
    if (row->index == table->cursor) {
        line.forced = ROLE_SELECTED;
        Pen background = line;
        pen_repeat(&background, ROLE_SELECTED, " ", table->body.width);
    }
    if (alerts) { // in the margin, where it shows without colours and under the cursor too
        Pen margin = pen_at(table->body, (int)(row->index - table->top));
        pen_write(&margin, ROLE_ALERT, "!");
    }
    for (guint i = 0; i < table->placed->len; i++) {
        const PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
        Spot spot = {table, &placed->column, row, row_cell(row, placed->column.key)};
        if (placed->width == 0)
            continue;
        Pen pen = pen_for(line, placed, placed->column.fit == FIT_NUMBER ? spot_columns(&spot) : 0);
        placed->column.paint(&pen, &spot);
    }
}

void table_draw(Table *table, Area area) {
    table->titles = area_take_top(&area, !table->untitled);
    table->body = area;
    size_t count = table_count(table);
    size_t height = MAX(area.height, 1);
    if (count == 0) {
        Pen pen = pen_at(area, 0);
        if (table->filter)
            pen_printf(&pen, ROLE_DIM, " No row holds '%s'.", table->filter);
        else if (table->shown)
            pen_write(&pen, ROLE_DIM, " Nothing to list.");
        return;
    }
    table->top = CLAMP(table->top, table->cursor - MIN(table->cursor, height - 1), table->cursor);
    table->top = MIN(table->top, count - MIN(count, height));
    if (table->measured_for != area.width)
        g_clear_pointer(&table->placed, g_array_unref);
    table->measured_for = area.width;
    if (!table->placed) {
        columns_place(table);
        columns_measure(table, 0, table->columns ? 0 : ROWS_SURVEYED);
    }
    columns_measure(table, table->top, height);
    bars_scale(table);
    g_autofree char *sorted = table->keeps_order ? NULL : table_sort_key(table);
    columns_fit(table, area, sorted);
    titles_draw(table, sorted);
    Row row;
    for (size_t i = table->top; i < table->top + area.height && row_load(&row, table->shown, i); i++)
        row_draw(table, &row);
}
