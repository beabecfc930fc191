#include "screen/links.h"
#include "screen/painters.h"
#include "screen/views/views.h"

enum { TREND_SAMPLES = 24, WIDE_SCREEN = 130 };

typedef enum { BY_CLASS, BY_PACKAGE, BY_LOADER, GROUPING_COUNT } Grouping;
static const char *const grouping_names[] = {"class", "package", "loader"};

// The history of a class, or of a group, from sample to sample.
typedef struct {
    int64_t instances, bytes;
    int64_t baseline_instances, baseline_bytes;
    int64_t trend[TREND_SAMPLES]; // of bytes, the latest last
    uint64_t seen;                // in which sample last
} Record;

typedef struct {
    View view;
    Grouping grouping;
    Grouping scope; // with `group`, only the classes of that package or loader are shown
    char *group;
    GHashTable *records;
    uint64_t samples;
    int64_t baseline_time, baseline_total;
} Histogram;

#define COLUMNS_AND(...)                                                                                    \
    {.key = "instances"}, {.key = "bytes"}, {.key = "change"}, {.key = "new_instances"}, {.key = "growth"}, \
        {"trend", COLUMN_VIEW_ONLY}, {"key", COLUMN_VIEW_ONLY}, __VA_ARGS__

static const Column result_columns[][12] = {
    [BY_CLASS] = {COLUMNS_AND({.key = "class"}, {"loader", COLUMN_DATA_ONLY}, {"klass", COLUMN_DATA_ONLY})},
    [BY_PACKAGE] = {COLUMNS_AND({.key = "package"}, {.key = "classes"})},
    [BY_LOADER] = {COLUMNS_AND({.key = "loader"}, {.key = "classes"})},
};

static void difference_draw(Pen *pen, int64_t difference, Figure figure) {
    if (difference == 0)
        pen_write(pen, ROLE_DIM, glyph("·", "."));
    else
        pen_printf(pen, difference > 0 ? ROLE_GROWTH : ROLE_SHRINKAGE, "%s%s", difference > 0 ? "+" : "", figure.text);
}

static void paint_bytes_difference(Pen *pen, const Spot *spot) {
    difference_draw(pen, spot->cell.integer, figure_bytes(spot->cell.integer));
}

static void paint_count_difference(Pen *pen, const Spot *spot) {
    difference_draw(pen, spot->cell.integer, figure_count(spot->cell.integer));
}

// The cell has a digit for each sample's level, or a space for none.
static void paint_trend(Pen *pen, const Spot *spot) {
    int samples = spot->table->body.width < 110 ? TREND_SAMPLES / 3 : TREND_SAMPLES;
    const char *levels = spot->cell.text + TREND_SAMPLES - samples;
    Role role = levels[strspn(levels, " 1")] ? ROLE_CYAN : ROLE_DIM;
    g_autoptr(GString) line = g_string_new(NULL);
    for (; *levels; levels++)
        g_string_append(line, glyph_level(g_ascii_digit_value(*levels)));
    pen_write(pen, role, line->str);
}

static void paint_package(Pen *pen, const Spot *spot) {
    pen_write(pen, spot->cell.length ? ROLE_PLAIN : ROLE_DIM, spot->cell.length ? spot->cell.text : "(no package)");
}

// The loader is shown beside a class's name only on a wide screen.
static void paint_loader(Pen *pen, const Spot *spot) {
    if (!row_text(spot->row, "class"))
        paint_class(pen, spot);
    else if (spot->table->body.width >= WIDE_SCREEN)
        paint_dim(pen, spot);
}

// Each grouping's rows have only some of the last four.
static const TableColumn table_columns[] = {
    {"instances", paint_count, FIT_NUMBER, .title = "COUNT"},
    {"bytes", paint_bytes, .fit = FIT_NUMBER},
    {"bytes", paint_bar, FIT_BAR, .title = ""},
    {"change", paint_bytes_difference, .fit = FIT_NUMBER},
    {"growth", paint_bytes_difference, .fit = FIT_NUMBER},
    {"new_instances", paint_count_difference, FIT_NUMBER, WIDE_SCREEN, "OBJECTS"},
    {"trend", paint_trend, .fit = FIT_CHART},
    {"classes", paint_count, FIT_NUMBER, .least_screen = WIDE_SCREEN},
    {"package", .paint = paint_package},
    {"class", .paint = paint_class},
    {"loader", .paint = paint_loader},
    {0}};

// A core or a snapshot never changes, so it has no columns for growth.
static const TableColumn file_columns[] = {{"instances", paint_count, FIT_NUMBER, .title = "COUNT"},
                                           {"bytes", paint_bytes, .fit = FIT_NUMBER},
                                           {"bytes", paint_bar, FIT_BAR, .title = ""},
                                           {"classes", paint_count, .fit = FIT_NUMBER},
                                           {"package", .paint = paint_package},
                                           {"class", .paint = paint_class},
                                           {"loader", .paint = paint_loader},
                                           {0}};

// Each class has a scale of its own, from its least to its most, on which a very small change stays flat.
static Cell trend_cell(Document *result, const Record *record, uint64_t samples) {
    size_t first = TREND_SAMPLES - MIN(samples, TREND_SAMPLES);
    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (size_t i = first; i < TREND_SAMPLES; i++) {
        least = MIN(least, record->trend[i]);
        most = MAX(most, record->trend[i]);
    }
    char levels[TREND_SAMPLES + 1] = {0};
    for (size_t i = 0; i < TREND_SAMPLES; i++)
        levels[i] = (char)(i < first ? ' ' : '1' + (record->trend[i] - least) * 5 / MAX(most - least, most / 16 + 1));
    return cell_text(result, levels);
}

static bool is_in_scope(const Histogram *histogram, const Row *row) {
    if (!histogram->group)
        return true;
    if (histogram->scope == BY_LOADER)
        return g_strcmp0(row_text(row, "loader"), histogram->group) == 0;
    const char *name = row_text(row, "class");
    size_t length = MAX(class_simple_name(name) - name, 1) - 1;
    return length == strlen(histogram->group) && strncmp(name, histogram->group, length) == 0;
}

static Record *record_of(Histogram *histogram, const char *key) {
    Record *record = g_hash_table_lookup(histogram->records, key);
    if (!record)
        g_hash_table_insert(histogram->records, g_strdup(key), record = g_new0(Record, 1));
    return record;
}

static void record_advance(Record *record, int64_t instances, int64_t bytes) {
    memmove(record->trend, record->trend + 1, sizeof record->trend - sizeof record->trend[0]);
    record->trend[TREND_SAMPLES - 1] = record->bytes = bytes;
    record->instances = instances;
}

// A class that has no instances now is remembered while it may come back within the trend, or has a baseline.
static gboolean absent_record_advance(void *key G_GNUC_UNUSED, void *value, void *data) {
    Record *record = value;
    uint64_t samples = ((Histogram *)data)->samples;
    if (record->seen != samples)
        record_advance(record, 0, 0);
    return samples - record->seen > TREND_SAMPLES && record->baseline_bytes == 0;
}

static Cell key_of(Document *result, const Histogram *histogram, const Row *row) {
    return histogram->grouping == BY_CLASS ? cell_text(result, figure_address(row_address(row, "klass")).text)
                                           : row_cell(row, grouping_names[histogram->grouping]);
}

// `is_new` is false where the same sample is shown again, against a new baseline.
static void rows_make(Histogram *histogram, bool is_new, bool is_baseline) {
    Sample *sample = histogram->view.feed.sample;
    Document *result = document_new("histo", result_columns[histogram->grouping]);
    result->sort = "bytes";
    histogram->samples += is_new;
    Row row;
    for (size_t i = 0; row_load(&row, sample, i); i++) {
        if (!is_in_scope(histogram, &row))
            continue;
        Cell key = key_of(result, histogram, &row);
        Record *record = record_of(histogram, key.text);
        if (is_new)
            record_advance(record, row_integer(&row, "instances"), row_integer(&row, "bytes"));
        record->seen = histogram->samples;
        if (is_baseline) {
            record->baseline_instances = record->instances;
            record->baseline_bytes = record->bytes;
        }
        bool by_class = histogram->grouping == BY_CLASS;
        Cell cells[] = {cell_integer(record->instances),
                        cell_integer(record->bytes),
                        cell_integer(histogram->samples > 1 ? record->bytes - record->trend[TREND_SAMPLES - 2] : 0),
                        cell_integer(record->instances - record->baseline_instances),
                        cell_integer(record->bytes - record->baseline_bytes),
                        trend_cell(result, record, histogram->samples),
                        key,
                        row_cell(&row, grouping_names[histogram->grouping]),
                        row_cell(&row, by_class ? "loader" : "classes"),
                        row_cell(&row, "klass")};
        document_add_cells(result, cells, result->column_count);
    }
    if (is_new)
        g_hash_table_foreach_remove(histogram->records, absent_record_advance, histogram);
    if (is_baseline) {
        histogram->baseline_time = sample->time;
        histogram->baseline_total = sample_integer(sample, "bytes");
    }
    g_autoptr(Sample) shown = sample_new(result, sample);
    table_show(&histogram->view.table, shown);
}

static void histogram_arrived(View *view) {
    Histogram *histogram = (Histogram *)view;
    rows_make(histogram, true, histogram->samples == 0);
}

static void histogram_status(View *view, Pen *pen) {
    const Histogram *histogram = (Histogram *)view;
    const Sample *sample = view->feed.sample;
    int64_t growth = sample_integer(sample, "bytes") - histogram->baseline_total;
    pen_tally(pen, sample, sample_integer(sample, "instances"), sample_integer(sample, "bytes"));
    if (sample->time == histogram->baseline_time || growth == 0)
        return;
    pen_write(pen, ROLE_DIM, "; ");
    difference_draw(pen, growth, figure_bytes(growth));
    pen_printf(pen, ROLE_DIM, " in %s", figure_time((double)(sample->time - histogram->baseline_time) / 1000).text);
}

static void histogram_start(Histogram *histogram, Grouping grouping) {
    View *view = &histogram->view;
    g_autofree char *title = g_strdup_printf("Histogram by %s", grouping_names[grouping]);
    if (!histogram->group)
        view_retitle(view, grouping == BY_CLASS ? "Histogram" : title);
    histogram->grouping = grouping;
    histogram->samples = 0;
    g_hash_table_remove_all(histogram->records);
    table_clear(&view->table);
    feed_clear(&view->feed);
    view->table.columns = view->screen->attachment.live ? table_columns : file_columns;
    view->table.identity = "key";
    view_ask(view, true, WORDS("histo", "--by", grouping_names[grouping]));
}

static Histogram *histogram_push(Screen *screen, const char *title);

static void key_open(View *view, const KeyPress *key G_GNUC_UNUSED) {
    Grouping grouping = ((Histogram *)view)->grouping;
    Row row;
    if (!table_row(&view->table, &row))
        return;
    const char *name = row_text(&row, grouping_names[grouping]);
    if (grouping == BY_CLASS) {
        instances_open(view->screen, class_simple_name(name), WORDS("objects", row_text(&row, "key")));
        return;
    }
    Histogram *part = histogram_push(view->screen, *name ? name : "(no package)");
    part->scope = grouping;
    part->group = g_strdup(name);
    histogram_start(part, BY_CLASS);
}

static void key_group(View *view, const KeyPress *key G_GNUC_UNUSED) {
    histogram_start((Histogram *)view, (((Histogram *)view)->grouping + 1) % GROUPING_COUNT);
}

static void baseline_forget(void *key G_GNUC_UNUSED, void *record, void *unused G_GNUC_UNUSED) {
    ((Record *)record)->baseline_instances = ((Record *)record)->baseline_bytes = 0;
}

static void key_baseline(View *view, const KeyPress *key G_GNUC_UNUSED) {
    if (!view->feed.sample)
        return;
    g_hash_table_foreach(((Histogram *)view)->records, baseline_forget, NULL);
    rows_make((Histogram *)view, false, true);
    screen_say(view->screen, ROLE_PLAIN, "GROWTH now counts from this sample.");
}

static void key_sort_by_growth(View *view, const KeyPress *key G_GNUC_UNUSED) {
    table_sort(&view->table, g_strcmp0(view->table.sort, "growth") == 0 ? "bytes" : "growth");
}

static bool is_whole(const View *view) {
    return !((const Histogram *)view)->group;
}

static bool can_grow(const View *view) {
    return view->screen->attachment.live;
}

static void histogram_clear(View *view) {
    g_hash_table_unref(((Histogram *)view)->records);
    g_free(((Histogram *)view)->group);
}

static Histogram *histogram_push(Screen *screen, const char *title) {
    static const KeyBinding keys[] = {
        {"Enter Right l", key_open, "List the class's instances, or the group's classes", .hint = "instances"},
        {"m", key_baseline, "Mark this sample as the baseline of GROWTH", "mark", can_grow},
        {"+", key_sort_by_growth, "Sort by GROWTH, or by size again", .applies = can_grow},
        {"v", key_group, "Group by class, package or loader", "group", is_whole},
        {0}};
    static const ViewType type = {"Histogram",
                                  sizeof(Histogram),
                                  keys,
                                  .arrived = histogram_arrived,
                                  .status = histogram_status,
                                  .clear = histogram_clear};
    Histogram *histogram = view_push(screen, &type, title);
    histogram->records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return histogram;
}

void histogram_open(Screen *screen) {
    histogram_start(histogram_push(screen, ""), BY_CLASS);
}
