// Views of data that has already been read: a row's values, a result's text, the help, and the child's output.
#include "screen/keys.h"
#include "screen/lines.h"
#include "screen/links.h"
#include "screen/painters.h"
#include "screen/views/views.h"

enum { NAME_COLUMNS = 17 };

static const ViewType page_type = {"Text", .size = sizeof(View)};

void lines_open(Screen *screen, const char *title, Sample *lines) {
    table_show_lines(&((View *)view_push(screen, &page_type, title))->table, lines);
}

void text_open(Screen *screen, Sample *sample) {
    static const ViewType type = {"Text", .size = sizeof(View), .shows_all_text = true};
    table_show_blocks(&((View *)view_push(screen, &type, "text"))->table, sample, 0);
}

void rows_open(Screen *screen, const char *title, Sample *rows) {
    table_show(&((View *)view_push(screen, &page_type, title))->table, rows);
}

// Either text wraps onto more rows if it is too long for one.
static void pair_add(Document *result, const char *name, const char *text, int width) {
    g_auto(GStrv) names = text_wrap(name, NAME_COLUMNS);
    g_auto(GStrv) texts = text_wrap(text, width - NAME_COLUMNS - 5);
    for (char **left = names, **right = texts; *left || *right; left += *left != NULL, right += *right != NULL)
        document_add(result, cell_text(result, *left), cell_text(result, *right ?: ""));
}

static void key_follow_detail(View *view, const KeyPress *key G_GNUC_UNUSED) {
    Row row;
    if (table_row(&view->table, &row))
        link_follow_cell(view->screen, row.sample, row_text(&row, "name") ?: "", row_cell(&row, "value"));
}

void details_open(Screen *screen, const Row *row) {
    static const Column pair[] = {{.key = "name"}, {.key = "value"}, {0}};
    static const TableColumn columns[] = {{"name", paint_dim, .fit = FIT_WHOLE}, {"value", .paint = paint_cell}, {0}};
    static const KeyBinding keys[] = {{"Enter Right l", key_follow_detail, "Go to the address", .hint = "open"}, {0}};
    static const ViewType type = {"Details", sizeof(View), .keys = keys};
    const Document *whole = row->sample->result;
    Document *result = document_new(whole->command, pair);
    for (size_t i = 0; i < whole->column_count; i++) {
        bool is_left_out = (whole->columns[i].flags & COLUMN_TEXT_ONLY) && whole->column_count > 2;
        Cell cell = row->cells[i];
        if (cell.kind == CELL_TEXT && !is_left_out && strlen(cell.text) == cell.length)
            pair_add(result, whole->columns[i].key, cell.text, screen->width);
        else if (cell.kind != CELL_NULL && !is_left_out)
            document_add(result, cell_static(whole->columns[i].key), cell);
    }
    g_autoptr(Sample) details = sample_new(result, row->sample);
    g_array_set_size(result->blocks, 0);
    View *view = view_push(screen, &type, "details");
    view->table.columns = columns;
    view->table.keeps_order = view->table.untitled = true;
    table_show(&view->table, details);
}

static void paint_keys(Pen *pen, const Spot *spot) {
    pen->x += row_text(spot->row, "help") != NULL;
    pen_cell(pen, row_text(spot->row, "help") ? ROLE_KEY : ROLE_STRONG, spot->cell);
}

static void group_add(Document *result, const char *title, const KeyBinding *keys, const View *view) {
    bool is_titled = false;
    for (const KeyBinding *binding = keys; binding && binding->keys; binding++) {
        // Whether the link keys apply depends on the selected row.
        if (binding->applies && keys != link_keys && !binding->applies(view))
            continue;
        if (!is_titled && result->row_count > 0)
            document_add(result, NO_CELL);
        if (!is_titled)
            document_add(result, cell_static(title));
        is_titled = true;
        g_autoptr(GString) names = g_string_new(binding->keys);
        g_string_replace(names, " WheelUp WheelDown", "", 1);
        g_string_replace(names, "1 2 3 4 5 6 7 8 9 0", "0-9", 1);
        pair_add(result, names->str, binding->help, view->screen->width);
    }
}

void help_open(View *view) {
    static const Column pair[] = {{.key = "keys"}, {.key = "help"}, {0}};
    static const TableColumn columns[] = {{"keys", paint_keys, .fit = FIT_WHOLE}, {"help", .paint = paint_cell}, {0}};
    static const ViewType type = {"Help", .size = sizeof(View)};
    if (view->type == &type) {
        screen_back(view->screen);
        return;
    }
    Document *result = document_new("help", pair);
    group_add(result, view->type->name, view->type->keys, view);
    for (const KeyGroup *group = common_key_groups; group->title; group++)
        group_add(result, group->title, group->keys, view);
    g_autoptr(Sample) sample = sample_new(result, NULL);
    View *help = view_push(view->screen, &type, "Help");
    help->table.columns = columns;
    help->table.keeps_order = help->table.untitled = true;
    table_show(&help->table, sample);
}

typedef struct {
    View view;
    uint64_t stamp;
} OutputView;

static void output_draw(View *view, Area area) {
    OutputView *output = (OutputView *)view;
    Child *child = view->screen->options->child;
    uint64_t stamp = child_output_stamp(child);
    if (!view->table.source || (stamp != output->stamp && !view->screen->frozen)) {
        g_auto(GStrv) lines = child_lines(child);
        g_autoptr(Sample) sample = sample_of_lines(lines);
        g_autofree char *ending = child_ending(child);
        if (ending)
            document_total(sample->result, "The program %s.", ending);
        output->stamp = stamp;
        table_show_lines(&view->table, sample);
    }
    table_draw(&view->table, area);
}

static void line_send(View *view, const char *text) {
    if (!child_send_line(view->screen->options->child, text))
        screen_say(view->screen, ROLE_ERROR, "The program is not reading its input.");
}

static void key_send(View *view, const KeyPress *key G_GNUC_UNUSED) {
    static const InputType type = {"Input: ", .accepted = line_send};
    input_open(&view->screen->input, &type, NULL);
}

void output_view_open(Screen *screen) {
    static const KeyBinding keys[] = {{"Enter", key_send, "Type a line for the program to read", .hint = "input"}, {0}};
    static const ViewType type = {"Output", sizeof(OutputView), keys, .draw = output_draw};
    if (screen_view(screen)->type == &type)
        screen_back(screen);
    else
        ((View *)view_push(screen, &type, "Output"))->table.follows_end = true;
}
