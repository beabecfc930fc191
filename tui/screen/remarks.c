#include "screen/remarks.h"

// The share of the view's height that each may take, with those before it.
enum { HEIGHT_PER_WARNING_LINE = 2, HEIGHT_PER_NOTE_LINE = 4 };

const Document *view_result(const View *view) {
    const Sample *sample = view->feed.sample ?: view->table.source;
    while (sample && sample->origin)
        sample = sample->origin;
    return sample ? sample->result : NULL;
}

static bool has_warnings(const Document *result) {
    for (guint i = 0; i < result->remarks->len; i++)
        if (g_array_index(result->remarks, Remark, i).kind == REMARK_WARNING)
            return true;
    return false;
}

// Wraps the remarks of one kind, until there are more than `most` lines.
static void lines_add(GPtrArray *lines, const Document *result, RemarkKind kind, int width, guint most) {
    for (guint i = 0; i < result->remarks->len && lines->len <= most; i++) {
        const Remark *remark = &g_array_index(result->remarks, Remark, i);
        int indent = (int)strspn(remark->text, " ");
        if (remark->kind != kind || !remark->text[indent])
            continue;
        g_auto(GStrv) pieces = text_wrap(remark->text + indent, MAX(width - indent, 1));
        for (char **piece = pieces; *piece; piece++)
            g_ptr_array_add(lines, g_strdup_printf("%*s%s", indent, "", *piece));
    }
}

void remarks_draw(const View *view, Area *area) {
    const Document *result = view_result(view);
    if (!result || view->type->is_all_prose)
        return;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    guint most = MAX(area->height / HEIGHT_PER_WARNING_LINE, 1);
    if (result->partial && !has_warnings(result))
        g_ptr_array_add(lines, g_strdup("This result is incomplete."));
    lines_add(lines, result, REMARK_WARNING, area->width - 2, most);
    guint warnings = lines->len;
    most = MIN(most, MAX(warnings + 1, (guint)area->height / HEIGHT_PER_NOTE_LINE));
    lines_add(lines, result, REMARK_NOTE, area->width - 2, most);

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
    Role role = result && has_warnings(result) ? ROLE_ERROR : ROLE_DIM;
    for (guint i = 0; result && i < result->remarks->len; i++)
        if (g_array_index(result->remarks, Remark, i).kind == REMARK_TOTAL)
            pen_printf(pen, role, "%s ", g_array_index(result->remarks, Remark, i).text);
}
