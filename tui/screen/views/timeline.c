#include "screen/views/timeline.h"

#include "screen/painters.h"

enum { KEPT_LINES = 64, LEAST_ROWS = 3 };

static void line_add(Timeline *timeline, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void line_add(Timeline *timeline, const char *format, ...) {
    timeline->lines = timeline->lines ?: g_ptr_array_new_with_free_func(g_free);
    if (timeline->lines->len == KEPT_LINES)
        g_ptr_array_remove_index(timeline->lines, 0);
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(timeline->lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void timeline_note(Timeline *timeline, const Sample *before, const Sample *after) {
    if (!before)
        return;
    const json_t *then = sample_fact(before, "mark");
    const json_t *now = sample_fact(after, "mark");
    int64_t collections = sample_integer(after, "collections");
    if (sample_address(before, "address") != sample_address(after, "address"))
        line_add(timeline, "GC %" PRId64 ": moved to %s in %s, age %" PRId64 "; found again by its %s", collections,
                 sample_text(after, "address"), sample_text(after, "space") ?: "the heap", member_integer(now, "age"),
                 sample_text(after, "found_by"));
    if (member_integer(now, "hash") && !member_integer(then, "hash"))
        line_add(timeline, "hashed: %" PRId64, member_integer(now, "hash"));
    if (g_strcmp0(member_text(then, "state"), member_text(now, "state")) != 0)
        line_add(timeline, "lock: %s%s%s", member_text(now, "state"), member_text(now, "owner") ? ", " : "",
                 member_text(now, "owner") ?: "");
}

void timeline_add_events(Timeline *timeline, const Sample *events) {
    const GPtrArray *lines = events->result->heading;
    for (guint i = 0; i < lines->len; i++)
        line_add(timeline, "%s", (char *)lines->pdata[i]);
}

void timeline_draw(const Timeline *timeline, Area *area, int kept) {
    int count = timeline->lines ? (int)timeline->lines->len : 0;
    if (count == 0 || area->height < 2 * LEAST_ROWS)
        return;
    Area rows = area_take_bottom(area, MIN(count + 1, MAX(area->height - kept, MAX(LEAST_ROWS, area->height / 4))));
    Pen pen = pen_at(area_take_top(&rows, 1), 0);
    pen_write(&pen, ROLE_STRONG, " Timeline ");
    pen_repeat(&pen, ROLE_DIM, glyph("─", "-"), pen_room(&pen));
    area_take_left(&rows, 1);
    for (int i = 0; i < rows.height; i++) {
        pen = pen_at(rows, i);
        pen_prose(&pen, ROLE_PLAIN, timeline->lines->pdata[count - rows.height + i]);
    }
}

void timeline_clear(Timeline *timeline) {
    g_clear_pointer(&timeline->lines, g_ptr_array_unref);
}
