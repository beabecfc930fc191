// The heap as a grid of cells. The table's cursor is the selected cell.
#include "screen/links.h"
#include "screen/views/views.h"

#include <math.h>

typedef enum { BY_KIND, BY_AGE, BY_CLASS, COLOURING_COUNT } Colouring;

enum { CELL_COLUMNS = 2 };

typedef struct {
    View view;
    Colouring colouring;
    Address klass;
    char *class_name;
    int cells; // as many as were asked for
    int columns;
    Area grid;
} HeapMap;

typedef struct {
    Role role;
    char letter; // where there are no colours
    const char *meaning;
} Tint;

// By kind, the tints are those of the spaces that the heap has.
static const Tint tints[][6] = {
    [BY_AGE] = {{ROLE_GREEN, '0', "age 0"},
                {ROLE_CYAN, '1', "1-2"},
                {ROLE_AMBER, '3', "3-7"},
                {ROLE_RED, '8', "8-15"},
                {ROLE_BLUE, 'o', "old"}},
    [BY_CLASS] = {{ROLE_DIM, ' ', "none"},
                  {ROLE_BLUE, '1', "under 10%"},
                  {ROLE_AMBER, '2', "under 50%"},
                  {ROLE_RED, '3', "more"}},
};

static void map_ask(HeapMap *map) {
    g_autofree char *cells = g_strdup_printf("--cells=%d", map->cells);
    Figure klass = figure_address(map->klass);
    view_ask(&map->view, true, WORDS("heapmap", cells, map->klass ? klass.text : NULL));
}

static Tint tint_of_space(const Row *row) {
    const char *space = row_text(row, "space") ?: "free";
    return (Tint){role_of_space(space), space[0], space};
}

static Tint tint_of(Colouring colouring, const Row *row) {
    Tint kind = tint_of_space(row);
    bool is_young = kind.role == ROLE_EDEN || kind.role == ROLE_SURVIVOR;
    double age = cell_real(row_cell(row, "age"));
    double share = (double)row_integer(row, "class_bytes") / (double)MAX(row_integer(row, "used"), 1);
    if (colouring == BY_AGE)
        return tints[BY_AGE][is_young ? (age >= 0.5) + (age >= 2.5) + (age >= 7.5) : 4];
    return colouring == BY_KIND ? kind : tints[BY_CLASS][(share > 0) + (share >= 0.1) + (share >= 0.5)];
}

// The block is as high as the cell is full. Memory below a space's top that holds no object is a hole.
static void cell_draw(const HeapMap *map, Pen *pen, const Row *row) {
    Tint tint = tint_of(map->colouring, row);
    double size = (double)(row_address(row, "end") - row_address(row, "start"));
    double used = (double)row_integer(row, "used") / size;
    const char *level = glyph_level((int)ceil(used * 7));
    bool is_selected = row->index == map->view.table.cursor;
    Role role = role_of_space(row_text(row, "space"));
    if (is_selected)
        pen_write(pen, ROLE_FLASH, "[]");
    else if (used == 0 && row_integer(row, "holes"))
        pen_repeat(pen, role, glyph("░", "~"), CELL_COLUMNS);
    else if (used == 0)
        pen_write(pen, map->colouring == BY_KIND ? role : ROLE_DIM, glyph("· ", ". "));
    else
        pen_printf(pen, tint.role, "%s%c", level, paint_has_colour() ? ' ' : tint.letter);
}

static void tint_explain(Pen *pen, Tint tint) {
    pen_write(pen, tint.role, paint_has_colour() ? glyph_level(7) : (char[]){tint.letter, '\0'});
    pen_printf(pen, ROLE_PLAIN, " %s  ", tint.meaning);
}

static void legend_draw(const HeapMap *map, Pen pen) {
    pen.x++;
    if (map->colouring == BY_CLASS)
        pen_printf(&pen, ROLE_STRONG, "%s: ", class_simple_name(map->class_name));
    Row space;
    for (size_t i = 0; map->colouring == BY_KIND && row_load(&space, map->view.screen->header.sample, i); i++)
        tint_explain(&pen, tint_of_space(&space));
    for (const Tint *tint = tints[map->colouring]; tint->meaning; tint++)
        tint_explain(&pen, *tint);
    pen_printf(&pen, ROLE_DIM, "%s hole  %s free", glyph("░", "~"), glyph("·", "."));
}

static void selection_draw(const HeapMap *map, Pen pen) {
    Row row;
    if (!table_row(&map->view.table, &row))
        return;
    pen_printf(&pen, ROLE_LINK, " " ADDRESS_FORMAT " ", row_address(&row, "start"));
    pen_write(&pen, role_of_space(row_text(&row, "space")), row_text(&row, "kind"));
    pen_printf(&pen, ROLE_PLAIN, ": %s in %s objects", figure_bytes(row_integer(&row, "used")).text,
               figure_count(row_integer(&row, "instances")).text);
    if (map->colouring == BY_CLASS)
        pen_printf(&pen, ROLE_PLAIN, ", %s of the class", figure_bytes(row_integer(&row, "class_bytes")).text);
    if (row_integer(&row, "holes"))
        pen_printf(&pen, ROLE_PLAIN, ", holes %s", figure_bytes(row_integer(&row, "holes")).text);
    if (row_cell(&row, "age").kind != CELL_NULL)
        pen_printf(&pen, ROLE_PLAIN, ", mean age %.1f", cell_real(row_cell(&row, "age")));
}

static void map_draw(View *view, Area area) {
    HeapMap *map = (HeapMap *)view;
    Table *table = &view->table;
    legend_draw(map, pen_at(area_take_top(&area, 1), 0));
    selection_draw(map, pen_at(area_take_bottom(&area, 1), 0));
    area_take_top(&area, area.height > 20);
    Area labels =
        area_take_left(&area, area.width >= 60 ? text_columns(sample_text(view->screen->header.sample, "end")) + 2 : 1);
    map->grid = area;
    // The number of columns is a power of two, like the size of regions, so that regions line up.
    map->columns = 1 << (g_bit_storage(MAX((area.width - 1) / CELL_COLUMNS, 1)) - 1);
    if (map->cells != MAX(map->columns * area.height, 1)) {
        map->cells = MAX(map->columns * area.height, 1);
        map_ask(map);
    }
    size_t first_line =
        table->cursor / map->columns - MIN(table->cursor / map->columns, (size_t)MAX(area.height - 1, 0));
    table->top = first_line * map->columns;
    Row row;
    for (int line = 0; line < area.height && row_load(&row, table->shown, table->top + (size_t)line * map->columns);
         line++) {
        Pen label = pen_at(labels, line);
        Pen pen = pen_at(area, line);
        label.end--;
        pen_write_end(&label, ROLE_DIM, figure_address(row_address(&row, "start")).text);
        for (int i = 0; i < map->columns && row_load(&row, table->shown, table->top + (size_t)line * map->columns + i);
             i++)
            cell_draw(map, &pen, &row);
    }
}

// The cursor starts on the first cell that is not empty.
static void map_arrived(View *view) {
    table_show(&view->table, view->feed.sample);
    for (Row row; !view->feed.previous && table_row(&view->table, &row) && !row_integer(&row, "used") &&
                  row.index + 1 < table_count(&view->table);)
        table_move(&view->table, 1);
}

static void map_status(View *view, Pen *pen) {
    int64_t size = 0;
    Row row;
    for (size_t i = 0; i < 3 && row_load(&row, view->feed.sample, i); i++)
        size = MAX(size, (int64_t)(row_address(&row, "end") - row_address(&row, "start")));
    pen_printf(pen, ROLE_DIM, "A cell is %s, and as high as it is full", figure_bytes(size).text);
}

static void key_move(View *view, const KeyPress *key) {
    int64_t cells = key_is(key, "Left h Right l") ? 1 : ((HeapMap *)view)->columns;
    cells = key_is(key, "Left h Up k") ? -cells : cells;
    if (view->table.cursor + cells < table_count(&view->table))
        table_move(&view->table, cells);
}

static void key_list(View *view, const KeyPress *key G_GNUC_UNUSED) {
    const HeapMap *map = (HeapMap *)view;
    Row row;
    if (!table_row(&view->table, &row))
        return;
    Figure klass = figure_address(map->klass);
    g_autofree char *span =
        g_strdup_printf(ADDRESS_FORMAT "-" ADDRESS_FORMAT, row_address(&row, "start"), row_address(&row, "end"));
    instances_open(view->screen, span,
                   WORDS("objects", "--within", span, map->colouring == BY_CLASS ? klass.text : NULL));
}

static void key_click(View *view, const KeyPress *key) {
    const HeapMap *map = (HeapMap *)view;
    int column = (key->x - map->grid.x) / CELL_COLUMNS;
    size_t cell = view->table.top + (size_t)(key->y - map->grid.y) * map->columns + column;
    if (!area_contains(map->grid, key->x, key->y) || column >= map->columns || cell >= table_count(&view->table))
        return;
    if (cell == view->table.cursor)
        key_list(view, key);
    view->table.cursor = cell;
}

static bool heap_has_generations(const Screen *screen) {
    Row first;
    return row_load(&first, screen->header.sample, 0) && g_strcmp0(row_text(&first, "space"), "heap") != 0;
}

static void key_colouring(View *view, const KeyPress *key G_GNUC_UNUSED) {
    HeapMap *map = (HeapMap *)view;
    do
        map->colouring = (map->colouring + 1) % COLOURING_COUNT;
    while ((map->colouring == BY_AGE && !heap_has_generations(view->screen)) ||
           (map->colouring == BY_CLASS && !map->klass));
}

static void map_clear(View *view) {
    g_free(((HeapMap *)view)->class_name);
}

void map_open(Screen *screen, Address klass, const char *class_name) {
    static const KeyBinding keys[] = {
        {"Enter", key_list, "List the objects in the cell", .hint = "list"},
        {"v", key_colouring, "Colour by kind, by age, or by the histogram's class", .hint = "colour"},
        {"Right l Left h Up k Down j", key_move, .help = "Choose a cell"},
        {"Click", key_click, .help = "Choose a cell, or list the chosen one"},
        {0}};
    static const ViewType type = {"Heap map",           sizeof(HeapMap),   keys, map_draw, map_arrived,
                                  .status = map_status, .clear = map_clear};
    bool is_tab = !screen_view(screen);
    HeapMap *map = view_push(screen, &type, "Heap map");
    map->colouring = is_tab ? BY_KIND : BY_CLASS;
    map->klass = klass;
    map->class_name = g_strdup(class_name);
    map->view.table.keeps_order = map->view.table.unlisted = true;
}
