// oopvm's log of events.
#include "screen/painters.h"
#include "screen/views/views.h"

static void paint_time(Pen *pen, const Spot *spot) {
    if (spot->cell.kind == CELL_NUMERAL)
        pen_printf(pen, ROLE_DIM, "%.3f s", cell_real(spot->cell) / 1000);
}

static void paint_event(Pen *pen, const Spot *spot) {
    static const NamedRole roles[] = {{"gc", ROLE_RED},      {"ages", ROLE_SURVIVOR}, {"promotion", ROLE_OLD},
                                      {"class", ROLE_GREEN}, {"lost", ROLE_ERROR},    {"inflation", ROLE_MAGENTA},
                                      {"follow", ROLE_CYAN}, {NULL, ROLE_DIM}};
    pen_cell(pen, role_named(roles, spot->cell.text), spot->cell);
}

// The object may have moved since the event, so only its class is a link.
static void key_follow_event(View *view, const KeyPress *key G_GNUC_UNUSED) {
    Row row;
    if (table_row(&view->table, &row) && row_address(&row, "klass"))
        class_open(view->screen, row_address(&row, "klass"));
    else if (table_row(&view->table, &row))
        details_open(view->screen, &row);
}

void events_open(Screen *screen) {
    static const TableColumn columns[] = {{"time_ms", paint_time, FIT_NUMBER, .title = "TIME"},
                                          {"event", paint_event, .fit = FIT_WHOLE},
                                          {"text", paint_cell, .title = ""},
                                          {0}};
    static const KeyBinding keys[] = {
        {"Enter Right l", key_follow_event, "Go to the event's class, or show all of it", .hint = "open"}, {0}};
    static const ViewType type = {"Events", sizeof(View), keys, .draw = view_draw_table};
    View *view = view_push(screen, &type, "Events");
    view->table.columns = columns;
    view->table.identity = "number";
    view->table.follows_end = view->table.keeps_order = true;
    view_ask(view, true, WORDS("events", "--no-wait"));
}
