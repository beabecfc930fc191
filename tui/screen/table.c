#include "screen/table.h"

#include "screen/arrange.h"
#include "screen/painters.h"

typedef struct {
    Job job;
    Sample *source, *arranged;
    char *filter, *sort;
    bool reverse;
} Arrangement;

size_t table_count(const Table *table) {
    return table->shown ? table->shown->result->row_count : 0;
}

bool table_row(const Table *table, Row *row) {
    return row_load(row, table->shown, table->cursor);
}

void table_move(Table *table, int64_t rows) {
    int64_t last = MAX((int64_t)table_count(table) - 1, 0);
    table->cursor = CLAMP((int64_t)table->cursor + rows, 0, last);
}

bool table_seek(Table *table, const char *key, Cell cell) {
    Row row;
    for (size_t i = 0; row_load(&row, table->shown, i); i++) {
        if (cells_equal(row_cell(&row, key), cell)) {
            table->cursor = i;
            return true;
        }
    }
    return false;
}

// Where the selected row is in the new sample. Rows seldom move far, so the search widens from the old place.
static size_t cursor_carry(const Table *table, Sample *sample) {
    Row selected;
    Row row;
    if (!table->identity || !table->touched || !table_row(table, &selected))
        return table->cursor;
    Cell wanted = row_cell(&selected, table->identity);
    for (size_t distance = 0; wanted.kind != CELL_NULL && distance < TABLE_QUICK_ROWS; distance++) {
        size_t places[] = {table->cursor + distance, table->cursor - distance};
        for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
            if (row_load(&row, sample, places[i]) && cells_equal(row_cell(&row, table->identity), wanted))
                return places[i];
    }
    return table->cursor;
}

static void shown_replace(Table *table, Sample *sample) {
    bool at_end = table->follows_end && table->cursor + 1 >= table_count(table);
    size_t cursor = table->rewind ? 0 : at_end ? sample->result->row_count : cursor_carry(table, sample);
    // Near the top the list stays in place and the cursor moves; further down the selected row stays in place.
    if (table->top > 0)
        table->top = cursor - MIN(cursor, table->cursor - MIN(table->top, table->cursor));
    if (!table->shown || table->shown->result->columns != sample->result->columns ||
        (!table->columns && table_count(table) == 0))
        g_clear_pointer(&table->placed, g_array_unref);
    sample_set(&table->shown, sample);
    table->cursor = cursor;
    table->rewind = false;
    table_move(table, 0);
}

static void arrangement_run(Job *job, Inspector *inspector G_GNUC_UNUSED) {
    Arrangement *work = (Arrangement *)job;
    work->arranged =
        sample_arrange(work->source, work->filter, work->sort, work->reverse, &job->cancelled, &job->error);
}

static void arrangement_finish(Job *job) {
    Table *table = job->owner;
    Sample *arranged = ((Arrangement *)job)->arranged;
    table->arranging = NULL;
    feed_charge(table->feed, job->cpu_us);
    if (!arranged && job->routine)
        return;
    if (!arranged) { // cancelled, or out of memory: what the screen says of the order must stay true
        g_clear_pointer(&table->filter, g_free);
        g_clear_pointer(&table->sort, g_free);
    }
    shown_replace(table, arranged ?: table->source);
}

static void arrangement_clear(Job *job) {
    Arrangement *work = (Arrangement *)job;
    sample_unref(work->source);
    g_clear_pointer(&work->arranged, sample_unref);
    g_free(work->filter);
    g_free(work->sort);
}

static void rows_arrange(Table *table, bool routine) {
    static const JobType type = {sizeof(Arrangement), arrangement_run, arrangement_finish, arrangement_clear};
    Worker *worker = table->feed->attachment->worker;
    routine &= !table->arranging || table->arranging->routine;
    worker_abandon(worker, &table->arranging);
    if (!table->source)
        return;
    if (table->source->result->row_count <= TABLE_QUICK_ROWS || !(table->filter || table->sort)) {
        atomic_bool never = false;
        g_autoptr(Sample) arranged =
            sample_arrange(table->source, table->filter, table->sort, table->reverse, &never, NULL);
        shown_replace(table, arranged ?: table->source);
        return;
    }
    Arrangement *work = job_new(&type, table);
    work->job.routine = routine;
    work->source = sample_ref(table->source);
    work->filter = g_strdup(table->filter);
    work->sort = g_strdup(table->sort);
    work->reverse = table->reverse;
    worker_submit(worker, table->arranging = &work->job);
}

void table_show(Table *table, Sample *sample) {
    sample_set(&table->source, sample);
    rows_arrange(table, table->shown != NULL);
}

void table_set_columns(Table *table, const TableColumn *columns) {
    if (table->columns != columns)
        g_clear_pointer(&table->placed, g_array_unref);
    table->columns = columns;
}

void table_clear(Table *table) {
    worker_abandon(table->feed->attachment->worker, &table->arranging);
    g_clear_pointer(&table->source, sample_unref);
    g_clear_pointer(&table->shown, sample_unref);
    g_clear_pointer(&table->filter, g_free);
    g_clear_pointer(&table->sort, g_free);
    g_clear_pointer(&table->placed, g_array_unref);
    table->cursor = table->top = 0;
    table->reverse = false;
}

void table_filter(Table *table, const char *text) {
    g_autofree char *former = table->filter;
    table->filter = text && *text ? g_strdup(text) : NULL;
    table->rewind = table->filter != NULL;
    rows_arrange(table, false);
}

char *table_sort_key(const Table *table) {
    const char *keys = table->sort ?: table->source ? table->source->result->sort : NULL;
    return keys ? g_strndup(keys, strcspn(keys, ",")) : NULL;
}

void table_sort(Table *table, const char *key) {
    if (table->keeps_order || !key)
        return;
    g_autofree char *present = table_sort_key(table);
    g_autofree char *former = table->sort;
    table->reverse = g_strcmp0(present, key) == 0 && !table->reverse;
    table->sort = g_strdup(key);
    table->rewind = true;
    rows_arrange(table, false);
}

static const char *sortable_key(const PlacedColumn *placed) {
    return placed->width > 0 && placed->column.fit < FIT_BAR ? placed->column.key : NULL;
}

void table_sort_next(Table *table) {
    g_autofree char *present = table_sort_key(table);
    const char *first = NULL;
    bool passed = false;
    for (guint i = 0; table->placed && i < table->placed->len; i++) {
        const char *key = sortable_key(&g_array_index(table->placed, PlacedColumn, i));
        if (key && passed) {
            first = key;
            break;
        }
        first = first ?: key;
        passed |= key && g_strcmp0(key, present) == 0;
    }
    table_sort(table, first);
}

const char *table_column_at(const Table *table, int x) {
    for (guint i = 0; table->placed && i < table->placed->len; i++) {
        const PlacedColumn *placed = &g_array_index(table->placed, PlacedColumn, i);
        if (x >= placed->x && x < placed->x + placed->width)
            return sortable_key(placed);
    }
    return NULL;
}

bool table_search(Table *table, const char *text, int direction, size_t skip) {
    size_t count = table_count(table);
    for (size_t distance = skip; *text && distance < MIN(count, TABLE_QUICK_ROWS) + skip; distance++) {
        Row row;
        size_t place = (table->cursor + (direction > 0 ? distance : count - distance)) % MAX(count, 1);
        if (row_load(&row, table->shown, place) && row_matches(&row, text)) {
            table->cursor = place;
            return true;
        }
    }
    return false;
}
