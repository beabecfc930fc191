// The leak report, in which each suspect leads to what it keeps alive.
#include "screen/lines.h"
#include "screen/links.h"
#include "screen/views/views.h"

typedef struct {
    View view;
    int width; // for which the lines were wrapped
} Report;

static void report_arrived(View *view) {
    ((Report *)view)->width = 0;
}

static void report_draw(View *view, Area area) {
    Report *report = (Report *)view;
    if (report->width != area.width) {
        report->width = area.width;
        table_show_blocks(&view->table, view->feed.sample, MAX(area.width - 2, 1));
    }
    table_draw(&view->table, area);
}

static void key_suspect(View *view, const KeyPress *key) {
    Row line;
    Row suspect;
    const TextBlock *block = table_row(&view->table, &line) ? row_block(&line) : NULL;
    // The lines before and after the suspects link to the first suspect.
    if (!block || !row_load(&suspect, view->feed.sample, MAX(block->row, 1) - 1))
        return;
    g_autofree char *object = row_object(view->screen, &suspect);
    const char *path = row_text(&suspect, "path");
    if (key_is(key, "o") && (path || object))
        object_open(view->screen, path ?: object, path);
    else if (object)
        dominators_open(view->screen, object, class_simple_name(row_text(&suspect, "class")));
}

void leaks_open(Screen *screen) {
    static const KeyBinding keys[] = {
        {"Enter Right l", key_suspect, "Show what the suspect keeps alive", .hint = "retained"},
        {"o", key_suspect, "Open the suspect as it is now", .hint = "object"},
        {0}};
    static const ViewType type = {"Leaks", sizeof(Report), keys, report_draw, .arrived = report_arrived};
    view_ask(view_push(screen, &type, "Leaks"), false, WORDS("leaks"));
}
