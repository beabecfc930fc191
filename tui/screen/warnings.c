#include "screen/warnings.h"

// The share of the view's height that each may take, with those before it.
enum { HEIGHT_PER_WARNING_LINE = 2, HEIGHT_PER_NOTE_LINE = 4 };

const Document *view_result(const View *view) {
    return sample_original(view->feed.sample ?: view->table.source);
}

// Wraps the blocks of these kinds, until there are more than `most` lines.
static void lines_add(GPtrArray *lines, const Document *result, unsigned kinds, int width, guint most) {
    DOCUMENT_FOREACH (block, result, kinds) {
        if (lines->len > most)
            return;
        g_auto(GStrv) wrapped = text_wrap(block->text, MAX(width - block->depth, 1));
        for (char **line = wrapped; *line; line++)
            g_ptr_array_add(lines, g_strdup_printf("%*s%s", block->depth, "", *line));
    }
}

void warnings_draw(const View *view, Area *area) {
    const Document *result = view_result(view);
    if (!result || view->type->shows_all_text)
        return;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    guint most = MAX(area->height / HEIGHT_PER_WARNING_LINE, 1);
    if (result->partial && !document_next(result, BLOCKS_THAT_WARN, NULL))
        g_ptr_array_add(lines, g_strdup("This result is incomplete."));
    lines_add(lines, result, BLOCKS_THAT_WARN, area->width - 2, most);
    guint warnings = lines->len;
    most = MIN(most, MAX(warnings + 1, (guint)area->height / HEIGHT_PER_NOTE_LINE));
    lines_add(lines, result, BLOCK_NOTE, area->width - 2, most);

    Area strip = area_take_bottom(area, (int)MIN(lines->len, most));
    area_take_left(&strip, 1);
    for (int i = 0; i < strip.height; i++) {
        Pen pen = pen_at(strip, i);
        if (i == strip.height - 1 && lines->len > most)
            pen_write_end(&pen, ROLE_KEY, "  t shows more ");
        pen_write(&pen, (guint)i < warnings ? ROLE_ERROR : ROLE_AMBER, lines->pdata[i]);
    }
}

void totals_draw(const View *view, Pen *pen) {
    const Document *result = view_result(view);
    if (!result)
        return;
    Role role = document_next(result, BLOCKS_THAT_WARN, NULL) ? ROLE_ERROR : ROLE_DIM;
    DOCUMENT_FOREACH (block, result, BLOCK_TOTAL)
        pen_printf(pen, role, "%s ", block->text);
}
