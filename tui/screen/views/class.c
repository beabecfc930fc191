// A class's page, whose lines lead to its relatives, statics and methods.
#include "analysis/class_match.h"
#include "screen/links.h"
#include "screen/views/views.h"

static void class_arrived(View *view) {
    if (!*view->title)
        view_retitle(view, class_simple_name(sample_text(view->feed.sample, "class") ?: "class"));
    table_show_prose(&view->table, view->feed.sample);
}

// A line of the page and a row of the result belong together if the line has the row's address, or ends in its name.
static bool row_is_of_line(const Row *row, const char *line) {
    Address address = row_address(row, "address") ?: row_address(row, "method_address");
    const char *name = row_text(row, "name");
    if (address)
        return strstr(line, figure_address(address).text) &&
               (!name || !row_address(row, "address") || strstr(line, name));
    bool is_relative = name && !row_text(row, "type");
    return is_relative && strrchr(line, ' ') && g_str_equal(strrchr(line, ' ') + 1, name);
}

static void key_follow_member(View *view, const KeyPress *key G_GNUC_UNUSED) {
    Sample *sample = view->feed.sample;
    Row line;
    Row row;
    if (!table_row(&view->table, &line))
        return;
    bool found = false;
    for (size_t i = 0; !found && row_load(&row, sample, i); i++)
        found = row_is_of_line(&row, row_text(&line, "line"));
    // A static's name leads to its object across collections, where one class has that name.
    bool is_nameable = found && row_address(&row, "address") && !strchr(sample_text(sample, "loader") ?: "@", '@');
    g_autofree char *path = is_nameable ? g_strjoin(".", row_text(&row, "class"), row_text(&row, "name"), NULL) : NULL;
    if (path)
        object_open(view->screen, path, row_text(&row, "name"));
    else
        link_follow(view->screen, found ? &row : &line);
}

static void key_code(View *view, const KeyPress *key G_GNUC_UNUSED) {
    if (sample_address(view->feed.sample, "klass"))
        code_open(view->screen, sample_address(view->feed.sample, "klass"), -1);
}

static void key_pool(View *view, const KeyPress *key G_GNUC_UNUSED) {
    if (sample_address(view->feed.sample, "klass"))
        pool_open(view->screen, sample_address(view->feed.sample, "klass"), 0);
}

void class_page_open(Screen *screen, const char *const *words) {
    static const KeyBinding keys[] = {
        {"Enter Right l", key_follow_member, "Go to the relative, the static's object or the method", .hint = "open"},
        {"C", key_pool, "Show the constant pool", .hint = "pool"},
        {"B", key_code, "Show the bytecode of every method", .hint = "bytecode"},
        {0}};
    static const ViewType type = {"Class", sizeof(View), keys, .arrived = class_arrived};
    view_ask(view_push(screen, &type, ""), true, words);
}

void class_open(Screen *screen, Address klass) {
    class_page_open(screen, WORDS("class", figure_address(klass).text));
}
