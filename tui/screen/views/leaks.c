// The leak report, in which each suspect leads to what it keeps alive.
#include "analysis/class_match.h"
#include "screen/links.h"
#include "screen/painters.h"
#include "screen/views/views.h"

enum { HANGING_COLUMNS = 12 }; // where the report's texts start, after their labels

typedef struct {
    View view;
    int width; // for which the lines were wrapped
} Report;

static void lines_make(Report *report) {
    static const Column columns[] = {{.key = "line"}, {"suspect", COLUMN_DATA_ONLY}, {0}};
    Sample *sample = report->view.feed.sample;
    const GPtrArray *parts[] = {sample->result->heading, sample->result->footing};
    Document *result = document_new("leaks", columns);
    int64_t suspect = 0;
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
        for (guint i = 0; i < parts[part]->len; i++) {
            const char *line = parts[part]->pdata[i];
            size_t digits = strspn(line, "0123456789");
            suspect += digits > 0 && g_str_has_prefix(line + digits, ". ");
            int indent = *line == ' ' ? (int)MIN(strlen(line), HANGING_COLUMNS) : 0;
            g_autofree char *label = g_strndup(line, indent);
            g_auto(GStrv) pieces = text_wrap(line + indent, report->width - 2 - indent);
            for (guint k = 0; k == 0 || k < g_strv_length(pieces); k++)
                document_add(result, cell_printf(result, "%-*s%s", indent, k ? "" : label, pieces[k] ?: ""),
                             cell_integer(part == 0 ? suspect : 0));
        }
    }
    g_autoptr(Sample) lines = sample_new(result, sample);
    table_show(&report->view.table, lines);
}

static void paint_line(Pen *pen, const Spot *spot) {
    const char *line = spot->cell.text;
    size_t label = *line == ' ' ? MIN(spot->cell.length, HANGING_COLUMNS) : 0;
    pen_write_length(pen, ROLE_DIM, line, label);
    pen_prose(pen, !label && row_integer(spot->row, "suspect") ? ROLE_STRONG : ROLE_PLAIN, line + label);
}

static void report_arrived(View *view) {
    ((Report *)view)->width = 0;
}

static void report_draw(View *view, Area area) {
    Report *report = (Report *)view;
    if (report->width != area.width) {
        report->width = area.width;
        lines_make(report);
    }
    table_draw(&view->table, area);
}

static void key_suspect(View *view, const KeyPress *key) {
    Row line;
    Row suspect;
    if (!table_row(&view->table, &line) ||
        !row_load(&suspect, view->feed.sample, MAX(row_integer(&line, "suspect"), 1) - 1))
        return;
    g_autofree char *object = row_object(view->screen, &suspect);
    const char *path = row_text(&suspect, "path");
    if (key_is(key, "o") && (path || object))
        object_open(view->screen, path ?: object, path);
    else if (object)
        dominators_open(view->screen, object, class_simple_name(row_text(&suspect, "class")));
}

void leaks_open(Screen *screen) {
    static const TableColumn columns[] = {{"line", .paint = paint_line}, {0}};
    static const KeyBinding keys[] = {
        {"Enter Right l", key_suspect, "Show what the suspect keeps alive", .hint = "retained"},
        {"o", key_suspect, "Open the suspect as it is now", .hint = "object"},
        {0}};
    static const ViewType type = {"Leaks", sizeof(Report), keys, report_draw, .arrived = report_arrived};
    View *view = view_push(screen, &type, "Leaks");
    view->table.columns = columns;
    view->table.keeps_order = view->table.untitled = true;
    view_ask(view, false, WORDS("leaks"));
}
