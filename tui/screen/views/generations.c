// The age table, the classes of one age, and the heap's occupancy over time.
#include "screen/links.h"
#include "screen/painters.h"
#include "screen/views/views.h"

// The choices below the age table. Ages 1 to MAX_AGE lie between the last two.
enum { SLOT_SURVIVORS = -1, SLOT_EDEN = 0, SLOT_OLD = MAX_AGE + 1 };
enum { COLUMN_US = 500 * 1000, SCALE_COLUMNS = 6, WIDE_SCREEN = 120 };

typedef struct {
    View view;
    int slot;
} Generations;

static Figure slot_label(int slot) {
    Figure label;
    g_snprintf(label.text, sizeof label.text, "%d", slot);
    if (slot < 1 || slot > MAX_AGE)
        g_strlcpy(label.text, slot == SLOT_SURVIVORS ? "all" : slot == SLOT_EDEN ? "eden" : "old", sizeof label.text);
    return label;
}

static bool slot_holds(int slot, const Row *row) {
    const char *space = row_text(row, "space");
    if (g_str_equal(space, "survivor"))
        return slot == SLOT_SURVIVORS || (slot != SLOT_EDEN && slot == row_integer(row, "age"));
    return slot == (g_str_equal(space, "eden") ? SLOT_EDEN : SLOT_OLD);
}

static void rows_choose(View *view) {
    Sample *sample = view->feed.sample;
    int slot = ((Generations *)view)->slot;
    Document *result = document_new("ages", sample->result->columns);
    result->sort = "bytes";
    Row row;
    for (size_t i = 0; row_load(&row, sample, i); i++)
        if (slot_holds(slot, &row))
            document_add_cells(result, row.cells, result->column_count);
    g_autoptr(Sample) chosen = sample_new(result, sample);
    table_show(&view->table, chosen);
}

static void generations_arrived(View *view) {
    Generations *generations = (Generations *)view;
    rows_choose(view);
    // Before the first collection there are no survivors, and right after a full one nothing is young.
    for (int slot = SLOT_EDEN; !view->feed.previous && table_count(&view->table) == 0 && slot <= SLOT_OLD;
         slot += SLOT_OLD) {
        generations->slot = slot;
        rows_choose(view);
    }
}

static void scale_draw(Area *area, int64_t most) {
    Area scale = area_take_left(area, SCALE_COLUMNS);
    scale.width--;
    Pen top = pen_at(scale, 0);
    Pen bottom = pen_at(scale, scale.height - 2);
    pen_write_end(&top, ROLE_DIM, figure_bytes(most).text);
    pen_write_end(&bottom, ROLE_DIM, "0");
}

static void age_bar_draw(Area column, Role role, double share) {
    int eighths = share > 0 ? MAX((int)(share * 8 * column.height), 1) : 0;
    for (int level = 0; level < column.height; level++) {
        Pen pen = pen_at(column, column.height - 1 - level);
        pen_repeat(&pen, role, glyph_level(eighths - 8 * level), column.width);
    }
}

static int slot_columns(int slot, bool wide) {
    return MAX((int)strlen(slot_label(slot).text), wide ? 3 : 1) + 1;
}

static void ages_draw(const Generations *generations, Area area, bool wide) {
    const Sample *sample = generations->view.feed.sample;
    json_t *table = sample_fact(sample, "survivor_bytes_by_age");
    json_t *known = sample_fact(sample, "tenuring_threshold")
                        ?: sample_fact(generations->view.screen->header.sample, "tenuring_threshold");
    int64_t threshold = known ? json_integer_value(known) : -1;
    int64_t most = 0;
    for (int age = 1; age <= MAX_AGE; age++)
        most = MAX(most, json_integer_value(json_array_get(table, age)));
    Pen title = pen_at(area_take_top(&area, 1), 0);
    pen_write(&title, ROLE_STRONG, " Survivors by age");
    if (known)
        pen_printf(&title, ROLE_RED, "  %s tenuring threshold %" PRId64, glyph("┊", ":"), threshold);
    Area scale = area;
    area_take_left(&area, 1);
    for (int slot = SLOT_SURVIVORS; slot <= SLOT_OLD; slot++) {
        Area column = area_take_left(&area, slot_columns(slot, wide));
        Pen label = pen_at(area_take_bottom(&column, 1), 0);
        Role role = slot == SLOT_EDEN ? ROLE_EDEN : slot == SLOT_OLD ? ROLE_OLD : ROLE_PLAIN;
        pen_write(&label, slot == generations->slot ? ROLE_SELECTED : role, slot_label(slot).text);
        column.width--;
        if (slot >= 1 && slot <= MAX_AGE)
            age_bar_draw(column, known && slot >= threshold ? ROLE_RED : ROLE_SURVIVOR,
                         (double)json_integer_value(json_array_get(table, slot)) / (double)MAX(most, 1));
        for (int row = 0; known && slot == CLAMP(threshold - 1, 0, MAX_AGE) && row < column.height; row++) {
            Pen line = {column.x + column.width, column.y + row, .end = column.x + column.width + 1};
            pen_write(&line, ROLE_RED, glyph("┊", ":"));
        }
    }
    area_take_left(&scale, slot_columns(SLOT_SURVIVORS, wide) - 1);
    scale_draw(&scale, most);
}

static int64_t occupancy_total(const Occupancy *moment) {
    return moment->used[0] + moment->used[1] + moment->used[2];
}

// A cell has the colour of the space at its middle, and without colours a texture.
static void occupancy_bar_draw(Area column, const Occupancy *moment, int64_t most) {
    static const Role roles[] = {ROLE_OLD, ROLE_SURVIVOR, ROLE_EDEN};
    static const char *const textures[][2] = {{"█", "#"}, {"▓", "+"}, {"░", ":"}};
    double step = (double)most / MAX(column.height, 1);
    double total = (double)occupancy_total(moment);
    for (int level = 0; level < column.height && level * step < total; level++) {
        double middle = (level * step + MIN((level + 1) * step, total)) / 2;
        int space = middle <= (double)moment->used[0]                       ? 0
                    : middle <= (double)(moment->used[0] + moment->used[1]) ? 1
                                                                            : 2;
        Pen pen = pen_at(column, column.height - 1 - level);
        pen_write(&pen, roles[space],
                  paint_has_colour() ? glyph_level(MAX((int)(8 * (total / step - level)), 1))
                                     : glyph(textures[space][0], textures[space][1]));
    }
}

// Each column shows the fullest moment of its half second, and the axis marks the collections within it.
static void occupancy_draw(const GArray *history, Area area) {
    const Occupancy *moments = (Occupancy *)history->data;
    Pen title = pen_at(area_take_top(&area, 1), 0);
    int columns = MAX(area.width - SCALE_COLUMNS - 1, 1);
    if (history->len == 0)
        return;
    int64_t last = moments[history->len - 1].time / COLUMN_US;
    int64_t first = MAX(last - columns + 1, moments[0].time / COLUMN_US);
    int64_t most = 1;
    guint next = history->len;
    for (; next > 0 && moments[next - 1].time / COLUMN_US >= first; next--)
        most = MAX(most, occupancy_total(&moments[next - 1]));
    pen_printf(&title, ROLE_STRONG, " Used, %s", figure_time((double)columns * COLUMN_US / 1000).text);
    pen_printf(&title, ROLE_DIM, "  %s GC  F full GC", glyph("▲", "^"));
    scale_draw(&area, most);
    Pen axis = pen_at(area_take_bottom(&area, 1), 0);
    const Occupancy *before = &moments[next - (next > 0)];
    for (int64_t tick = first; tick <= last; tick++) {
        const Occupancy *fullest = NULL;
        const Occupancy *latest = before;
        for (; next < history->len && moments[next].time / COLUMN_US == tick; next++) {
            latest = &moments[next];
            fullest = fullest && occupancy_total(fullest) > occupancy_total(latest) ? fullest : latest;
        }
        occupancy_bar_draw(area_take_left(&area, 1), fullest ?: latest, most);
        if (latest->full_collections != before->full_collections)
            pen_write(&axis, ROLE_ERROR, "F");
        else if (latest->collections != before->collections)
            pen_write(&axis, ROLE_RED, glyph("▲", "^"));
        else
            pen_write(&axis, ROLE_DIM, glyph("─", "-"));
        before = latest;
    }
    pen_repeat(&axis, ROLE_DIM, glyph("─", "-"), pen_columns_left(&axis) - 1);
}

static void generations_draw(View *view, Area area) {
    bool wide = area.width >= WIDE_SCREEN;
    Area charts = area_take_top(&area, CLAMP(area.height * 2 / 5, MIN(9, area.height / 2), 18));
    int columns = 1;
    for (int slot = SLOT_SURVIVORS; slot <= SLOT_OLD; slot++)
        columns += slot_columns(slot, wide);
    ages_draw((Generations *)view, area_take_left(&charts, columns), wide);
    occupancy_draw(view->screen->history, charts);
    area_take_top(&area, area.height > 12);
    table_draw(&view->table, area);
}

static void generations_status(View *view, Pen *pen) {
    int slot = ((Generations *)view)->slot;
    int64_t instances = 0;
    int64_t bytes = 0;
    Row row;
    for (size_t i = 0; row_load(&row, view->table.source, i); i++) {
        instances += row_integer(&row, "instances");
        bytes += row_integer(&row, "bytes");
    }
    if (row_load(&row, view->table.source, 0) && g_str_equal(row_text(&row, "space"), "heap"))
        pen_write(pen, ROLE_PLAIN, "This heap has no generations: ");
    else
        pen_printf(pen, ROLE_PLAIN, "%s%s%s: ", slot > SLOT_EDEN && slot < SLOT_OLD ? "age " : "",
                   slot_label(slot).text, slot == SLOT_SURVIVORS ? " survivors" : "");
    pen_tally(pen, view->feed.sample, instances, bytes);
}

static void key_slot(View *view, const KeyPress *key) {
    Generations *generations = (Generations *)view;
    enum { SLOTS = SLOT_OLD - SLOT_SURVIVORS + 1 };
    generations->slot =
        (generations->slot - SLOT_SURVIVORS + (key_is(key, "Right l") ? 1 : SLOTS - 1)) % SLOTS + SLOT_SURVIVORS;
    view->table.rewind = true;
    if (view->feed.sample)
        rows_choose(view);
}

static void key_instances(View *view, const KeyPress *key G_GNUC_UNUSED) {
    Row row;
    if (!table_row(&view->table, &row))
        return;
    g_autofree char *age = g_strdup_printf("%" PRId64, row_integer(&row, "age"));
    bool has_age = row_cell(&row, "age").kind != CELL_NULL;
    g_autofree char *title = g_strdup_printf("%s in %s%s%s", class_simple_name(row_text(&row, "class")),
                                             row_text(&row, "space"), has_age ? ", age " : "", has_age ? age : "");
    instances_open(view->screen, title,
                   WORDS("objects", figure_address(row_address(&row, "klass")).text, "--space", row_text(&row, "space"),
                         has_age ? "--age" : NULL, age));
}

void generations_open(Screen *screen) {
    static const TableColumn columns[] = {{"space", paint_space, .fit = FIT_WHOLE},
                                          {"age", paint_cell, .fit = FIT_NUMBER},
                                          {"instances", paint_count, FIT_NUMBER, .title = "COUNT"},
                                          {"bytes", paint_bytes, .fit = FIT_NUMBER},
                                          {"bytes", paint_bar, FIT_BAR, .title = ""},
                                          {"class", .paint = paint_class},
                                          {0}};
    static const KeyBinding keys[] = {
        {"Right l Left h", key_slot, "Choose the age whose classes are listed", .hint = "next age"},
        {"Enter", key_instances, "List those instances", .hint = "instances"},
        {0}};
    static const ViewType type = {"Generations",    sizeof(Generations), keys,
                                  generations_draw, generations_arrived, .status = generations_status};
    Generations *generations = view_push(screen, &type, "Generations");
    generations->slot = SLOT_SURVIVORS;
    generations->view.table.columns = columns;
    generations->view.table.identity = "klass";
    view_ask(&generations->view, true, WORDS("ages"));
}
