// What lies between a result and the terminal, and needs neither a target nor a screen.
#include "screen/arrange.h"
#include "screen/input.h"
#include "screen/table.h"
#include "suite.h"

static const Column columns[] = {{.key = "class"}, {.key = "bytes"}, {"loader", COLUMN_DATA_ONLY}, {0}};

// Class number i has (i * factor) % count bytes.
static Sample *sample_make(int count, int factor) {
    Document *result = document_new("histo", columns);
    for (int i = 0; i < count; i++)
        document_add(result, cell_printf(result, "Class%d", i), cell_integer((int64_t)i * factor % count),
                     cell_static("app"));
    return sample_new(result, NULL);
}

static void table_settle(Table *table) {
    while (table->arranging) {
        g_poll(&(GPollFD){worker_descriptor(table->feed->attachment->worker), G_IO_IN, 0}, 1, -1);
        worker_deliver(table->feed->attachment->worker);
    }
}

static const char *selected_class(const Table *table) {
    Row row;
    ck_assert(table_row(table, &row));
    return row_text(&row, "class");
}

// The second count is too many to arrange between two keys.
START_TEST(the_cursor_stays_on_its_row) {
    static const int counts[] = {101, TABLE_QUICK_ROWS + 13};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        Attachment attachment = {.worker = worker_new(NULL)};
        Table table = {&(Feed){.attachment = &attachment}, .identity = "class", .touched = true};
        g_autoptr(Sample) first = sample_make(counts[i], 1);
        g_autoptr(Sample) second = sample_make(counts[i], 7);
        table_show(&table, first);
        table_sort(&table, "bytes");
        ck_assert((table.arranging != NULL) == (i == 1));
        table_settle(&table);
        table_move(&table, 3);
        g_autofree char *wanted = g_strdup_printf("Class%d", counts[i] - 4);
        ck_assert_str_eq(selected_class(&table), wanted);
        table_show(&table, second);
        table_settle(&table);
        ck_assert_str_eq(selected_class(&table), wanted);
        ck_assert_uint_eq(table.cursor, 4 * 7 - 1);
        table_clear(&table);
        worker_free(attachment.worker);
    }
}
END_TEST

START_TEST(filter_and_search_see_only_what_is_shown) {
    Attachment attachment = {.worker = worker_new(NULL)};
    Table table = {.feed = &(Feed){.attachment = &attachment}};
    g_autoptr(Sample) sample = sample_make(100, 1);
    table_show(&table, sample);
    ck_assert(table_search(&table, "class9", -1, 1));
    ck_assert_str_eq(selected_class(&table), "Class99");
    ck_assert(!table_search(&table, "app", 1, 0));
    table_filter(&table, "CLASS4");
    ck_assert_uint_eq(table_count(&table), 11);
    table_filter(&table, "app");
    ck_assert_uint_eq(table_count(&table), 0);
    table_move(&table, 5);
    ck_assert(!table_search(&table, "class", -1, 1));
    table_clear(&table);
    worker_free(attachment.worker);
}
END_TEST

START_TEST(a_long_list_of_few_values_is_in_the_order_that_sorting_gives) {
    enum { COUNT = 60 * 1000 };
    for (int reverse = 0; reverse < 2; reverse++) {
        g_autoptr(Sample) sample = sample_make(COUNT, 600);
        atomic_bool never = false;
        g_autoptr(Sample) dealt = sample_arrange(sample, "class", "bytes", reverse, &never, NULL);
        g_autoptr(Sample) sorted = sample_make(COUNT, 600);
        ck_assert(document_sort(sorted->result, "bytes", reverse, NULL));
        size_t same = 0;
        for (Row a, b; row_load(&a, dealt, same) && row_load(&b, sorted, same) && cells_equal(a.cells[0], b.cells[0]);)
            same++;
        ck_assert_uint_eq(same, COUNT);
    }
}
END_TEST

START_TEST(refreshes_are_paced) {
    const Feed feed = {.interval_us = G_USEC_PER_SEC, .rest = VIEW_REST};
    ck_assert_int_eq(feed_next_due(&feed, 0, &(Job){.wall_us = 2000, .cpu_us = 3000}, 0), G_USEC_PER_SEC - 2000);
    ck_assert_int_ge(feed_next_due(&feed, 0, &(Job){.wall_us = 200000, .cpu_us = 400000}, 0), 10L * 400000);
    ck_assert_int_ge(feed_next_due(&feed, 0, &(Job){.wall_us = 50000, .cpu_us = 1000}, 50), 100L * 50000);
}
END_TEST

static void job_spin(Job *job, Inspector *inspector G_GNUC_UNUSED) {
    while (job->routine && !job->cancelled)
        g_thread_yield();
}

static void job_count(Job *job) {
    ++*(int *)job->owner;
}

static void job_keep(Job *job G_GNUC_UNUSED) {
}

START_TEST(routine_work_gives_way_and_abandoned_work_never_finishes) {
    static const JobType type = {sizeof(Job), job_spin, job_count, job_keep};
    Worker *worker = worker_new(NULL);
    int finished[3] = {0};
    Job *jobs[3];
    for (int i = 0; i < 3; i++) {
        jobs[i] = job_new(&type, &finished[i]);
        jobs[i]->routine = i < 2;
        worker_submit(worker, jobs[i]);
    }
    worker_abandon(worker, &jobs[1]);
    while (!finished[2])
        worker_deliver(worker);
    ck_assert(finished[0] == 1 && finished[1] == 0 && !worker_awaited(worker));
    worker_free(worker);
}
END_TEST

START_TEST(figures_are_short) {
    ck_assert_str_eq(figure_count(-123456).text, "-123,456");
    ck_assert_str_eq(figure_count(INT64_MAX).text, "9,223,372,036,854,775,807");
    ck_assert_str_eq(figure_bytes(999).text, "999B");
    ck_assert_str_eq(figure_bytes(1000).text, "1.0K");
    ck_assert_str_eq(figure_bytes(-727L * 1024 * 1024).text, "-727M");
    ck_assert_str_eq(figure_bytes(INT64_MAX).text, "8.0E");
    ck_assert_str_eq(figure_time(3.21).text, "3.2 ms");
    ck_assert_str_eq(figure_time(180e3).text, "3.0 min");
}
END_TEST

START_TEST(a_pen_never_passes_its_end) {
    static const char *const texts[] = {"plain text", "\033[2J\t\xff", "日本語", "e\xcc\x81", "a.b.c.Name", "..", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        for (int available = 0; available < 24; available++) {
            Pen pen = {.end = available, .dry = true};
            pen_write(&pen, ROLE_PLAIN, texts[i]);
            ck_assert_int_eq(pen.x, MIN(available, text_columns(texts[i])));
            pen.x = 0;
            pen_class(&pen, ROLE_PLAIN, texts[i]);
            ck_assert_int_le(pen.x, available);
        }
    }
}
END_TEST

START_TEST(a_line_is_edited_by_characters) {
    static const InputType type = {.label = ":"};
    static const char *const keys[] = {"a",   "Space", "é", "x",  "Left", "Backspace",
                                       "End", "Space", "y", "^W", "Home", "b"};
    Input input = {0};
    input_open(&input, &type, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        KeyPress key = {0};
        g_strlcpy(key.name, keys[i], sizeof key.name);
        ck_assert(input_key(&input, NULL, &key));
    }
    ck_assert_str_eq(input.text->str, "ba x ");
    input_clear(&input);
}
END_TEST

Suite *suite_make(void) {
    return suite_of("rows",
                    (const TTest *[]){the_cursor_stays_on_its_row, filter_and_search_see_only_what_is_shown,
                                      a_long_list_of_few_values_is_in_the_order_that_sorting_gives, refreshes_are_paced,
                                      routine_work_gives_way_and_abandoned_work_never_finishes, figures_are_short,
                                      a_pen_never_passes_its_end, a_line_is_edited_by_characters, NULL});
}
