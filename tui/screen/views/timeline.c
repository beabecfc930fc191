#include "screen/views/timeline.h"

#include "screen/lines.h"

enum { KEPT_LINES = 64, LEAST_ROWS = 3 };

// Returns the timeline's lines, with space for one more.
static Document *lines_of(Timeline *timeline) {
    timeline->lines = timeline->lines ?: document_new("timeline", NULL);
    if (timeline->lines->blocks->len == KEPT_LINES)
        g_array_remove_index(timeline->lines->blocks, 0);
    return timeline->lines;
}

void timeline_add_changes(Timeline *timeline, const Sample *before, const Sample *after) {
    if (!before)
        return;
    const json_t *then = sample_fact(before, "mark");
    const json_t *now = sample_fact(after, "mark");
    int64_t collections = sample_integer(after, "collections");
    if (sample_address(before, "address") != sample_address(after, "address")) {
        Document *lines = lines_of(timeline);
        document_link(lines, SPAN_OBJECT, sample_address(after, "address"), "GC %" PRId64 ": moved to ", collections);
        document_text(lines, " in %s, age %" PRId64 "; found again by its %s",
                      sample_text(after, "space") ?: "the heap", member_integer(now, "age"),
                      sample_text(after, "found_by"));
    }
    if (member_integer(now, "hash") && !member_integer(then, "hash"))
        document_text(lines_of(timeline), "hashed: %" PRId64, member_integer(now, "hash"));
    if (g_strcmp0(member_text(then, "state"), member_text(now, "state")) != 0)
        document_text(lines_of(timeline), "lock: %s%s%s", member_text(now, "state"),
                      member_text(now, "owner") ? ", " : "", member_text(now, "owner") ?: "");
}

void timeline_add_events(Timeline *timeline, const Sample *events) {
    DOCUMENT_FOREACH (block, events->result, BLOCKS_ABOVE)
        document_copy_block(lines_of(timeline), *block);
}

void timeline_draw(const Timeline *timeline, Area *area, int kept) {
    int count = timeline->lines ? (int)timeline->lines->blocks->len : 0;
    if (count == 0 || area->height < 2 * LEAST_ROWS)
        return;
    Area rows = area_take_bottom(area, MIN(count + 1, MAX(area->height - kept, MAX(LEAST_ROWS, area->height / 4))));
    Pen pen = pen_at(area_take_top(&rows, 1), 0);
    pen_write(&pen, ROLE_STRONG, " Timeline ");
    pen_repeat(&pen, ROLE_DIM, glyph("─", "-"), pen_columns_left(&pen));
    area_take_left(&rows, 1);
    for (int i = 0; i < rows.height; i++) {
        pen = pen_at(rows, i);
        pen_block(&pen, &g_array_index(timeline->lines->blocks, TextBlock, count - rows.height + i));
    }
}

void timeline_clear(Timeline *timeline) {
    g_clear_pointer(&timeline->lines, document_free);
}
