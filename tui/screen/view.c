#include "screen/view.h"
#include "screen/lines.h"

enum { DEEPEST_STACK = 1000 };

static void view_free(void *data) {
    View *view = data;
    if (view->type->clear)
        view->type->clear(view);
    table_clear(&view->table);
    feed_clear(&view->feed);
    feed_clear(&view->aside);
    g_free(view->title);
    g_free(view);
}

static void view_arrived(Feed *feed) {
    View *view = feed->owner;
    if (feed->error && view->type->failed)
        view->type->failed(view);
    else if (!feed->error && view->type->arrived)
        view->type->arrived(view);
    else if (!feed->error)
        table_show(&view->table, feed->sample);
}

View *screen_view(const Screen *screen) {
    const GPtrArray *views = screen->tabs[screen->tab].views;
    return views && views->len ? views->pdata[views->len - 1] : NULL;
}

static void view_leave(View *view) {
    if (view) {
        feed_suspend(&view->feed);
        feed_suspend(&view->aside);
    }
}

void *view_push(Screen *screen, const ViewType *type, const char *title) {
    Tab *tab = &screen->tabs[screen->tab];
    if (!tab->views)
        *tab = (Tab){g_ptr_array_new_with_free_func(view_free), g_ptr_array_new_with_free_func(view_free)};
    view_leave(screen_view(screen));
    View *view = g_malloc0(type->size);
    *view = (View){type, screen, g_strdup(title), .table = {&view->feed}};
    view->feed = view->aside = (Feed){&screen->attachment, .owner = view, .rest = VIEW_REST};
    view->feed.arrived = view_arrived;
    g_ptr_array_set_size(tab->ahead, 0);
    if (tab->views->len == DEEPEST_STACK)
        g_ptr_array_remove_index(tab->views, 1);
    g_ptr_array_add(tab->views, view);
    return view;
}

void view_retire(View *view) {
    Tab *tab = &view->screen->tabs[view->screen->tab];
    g_ptr_array_add(tab->ahead, g_ptr_array_steal_index(tab->views, tab->views->len - 1));
}

void view_ask(View *view, bool live, const char *const *words) {
    view->feed.interval_us = live ? view->screen->options->interval_us : 0;
    feed_ask(&view->feed, words);
}

void view_retitle(View *view, const char *title) {
    g_autofree char *former = view->title;
    view->title = g_strdup(title);
}

void view_draw_table(View *view, Area area) {
    table_draw(&view->table, area);
}

void view_draw_rows(View *view, Area area) {
    const Document *result = view->table.source ? view->table.source->result : NULL;
    int lines = 0;
    for (const TextBlock *block = NULL; result && (block = document_next(result, BLOCKS_ABOVE, block));)
        lines++;
    int available = MAX(area.height / 4, area.height - (int)MIN(table_count(&view->table), INT16_MAX) - 2);
    Area top = area_take_top(&area, MIN(lines, available));
    area_take_left(&top, 1);
    const TextBlock *block = NULL;
    for (int i = 0; i < top.height && (block = document_next(result, BLOCKS_ABOVE, block)); i++) {
        Pen pen = pen_at(top, i);
        if (i == top.height - 1 && lines > top.height)
            pen_printf(&pen, ROLE_DIM, "and %d more lines, which t shows", lines - i);
        else
            pen_block(&pen, block);
    }
    area_take_top(&area, lines > 0 && area.height > 12);
    if (lines == 0 || table_count(&view->table) > 0 || view->table.filter)
        table_draw(&view->table, area);
}

static bool view_transfer(Screen *screen, GPtrArray *from, GPtrArray *to, guint least) {
    if (from->len <= least)
        return false;
    view_leave(screen_view(screen));
    g_ptr_array_add(to, g_ptr_array_steal_index(from, from->len - 1));
    return true;
}

bool screen_back(Screen *screen) {
    return view_transfer(screen, screen->tabs[screen->tab].views, screen->tabs[screen->tab].ahead, 1);
}

bool screen_forward(Screen *screen) {
    return view_transfer(screen, screen->tabs[screen->tab].ahead, screen->tabs[screen->tab].views, 0);
}

bool tab_applies(const Screen *screen, unsigned tab) {
    return screen->target && (!tab_types[tab].needs_debugger || screen->attachment.has_debugger);
}

void screen_select_tab(Screen *screen, unsigned tab) {
    view_leave(screen_view(screen));
    screen->tab = tab;
    if (!screen_view(screen))
        tab_open(screen, &tab_types[tab]);
}

void screen_drop_views(Screen *screen) {
    for (Tab *tab = screen->tabs; tab < screen->tabs + TAB_COUNT; tab++) {
        g_clear_pointer(&tab->views, g_ptr_array_unref);
        g_clear_pointer(&tab->ahead, g_ptr_array_unref);
    }
    screen->tab = 0;
}

void screen_say(Screen *screen, Role role, const char *format, ...) {
    g_autofree char *former = screen->message;
    va_list arguments;
    va_start(arguments, format);
    screen->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    screen->message_role = role;
}
