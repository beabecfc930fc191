#include "screen/views/views.h"

static void map_tab_open(Screen *screen) {
    Row row;
    const GPtrArray *histogram = screen->tabs[0].views;
    bool has_row = table_row(&((View *)histogram->pdata[0])->table, &row);
    map_open(screen, has_row ? row_address(&row, "klass") : 0, has_row ? row_text(&row, "class") : NULL);
}

static void classes_tab_open(Screen *screen) {
    static const char *const lines[] = {"classes", "loaders", "strings", "codecache", NULL};
    commands_open(screen, lines);
}

static void locks_tab_open(Screen *screen) {
    static const char *const lines[] = {"locks", NULL};
    commands_open(screen, lines);
}

static void roots_tab_open(Screen *screen) {
    static const char *const lines[] = {"handles", "handles --slots", "roots", NULL};
    commands_open(screen, lines);
}

static void memory_tab_open(Screen *screen) {
    static const char *const lines[] = {"memory", "regions", "pmap", "heap", "flags", "props", "counters", NULL};
    commands_open(screen, lines);
}

static void retained_tab_open(Screen *screen) {
    dominators_open(screen, NULL, "Retained");
}

static bool has_events(const Screen *screen) {
    return screen_is_oopvm(screen) && screen->attachment.live;
}

const TabType tab_types[TAB_COUNT] = {
    {"Histogram", "Histo", .open = histogram_open},      {"Generations", "Ages", .open = generations_open},
    {"Heap map", "Map", .open = map_tab_open},           {"Classes", "Class", .open = classes_tab_open},
    {"Threads", "Threads", .open = threads_open},        {"Locks", "Locks", .open = locks_tab_open},
    {"Roots", "Roots", .open = roots_tab_open},          {"Memory", "Mem", .open = memory_tab_open},
    {"Retained", "Retained", .open = retained_tab_open}, {"Events", "Log", events_open, has_events},
};
