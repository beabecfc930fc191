#include "screen/paint.h"

#include "render/safe_text.h"

#include <curses.h>
#include <math.h>
#include <wchar.h>

enum { DEFAULT = -1, LONGEST_BYTES = 4096 };

// Text keeps the terminal's own background, in middle tones that can be read on a light one and on a dark one.
static const struct {
    short rich[2], basic[2]; // foreground and background, of 256 colours and of 8
    attr_t coloured, monochrome;
} looks[ROLE_COUNT] = {
    [ROLE_PLAIN] = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_DIM] = {{244, DEFAULT}, {DEFAULT, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_STRONG] = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT}, A_BOLD, A_BOLD},
    [ROLE_BANNER] = {{252, 238}, {COLOR_WHITE, COLOR_BLUE}, A_NORMAL, A_REVERSE},
    [ROLE_BANNER_STRONG] = {{231, 238}, {COLOR_WHITE, COLOR_BLUE}, A_BOLD, A_REVERSE | A_BOLD},
    [ROLE_ALERT] = {{231, 160}, {COLOR_WHITE, COLOR_RED}, A_BOLD, A_REVERSE | A_BOLD},
    [ROLE_SELECTED] = {{231, 25}, {COLOR_BLACK, COLOR_CYAN}, A_NORMAL, A_REVERSE},
    [ROLE_SELECTED_BAR] = {{75, 25}, {COLOR_BLUE, COLOR_CYAN}, A_NORMAL, A_REVERSE},
    [ROLE_FLASH] = {{16, 220}, {COLOR_BLACK, COLOR_YELLOW}, A_NORMAL, A_BOLD | A_UNDERLINE},
    [ROLE_ACCENT] = {{32, DEFAULT}, {COLOR_CYAN, DEFAULT}, A_BOLD, A_BOLD | A_UNDERLINE},
    [ROLE_KEY] = {{32, DEFAULT}, {COLOR_CYAN, DEFAULT}, A_BOLD, A_BOLD},
    [ROLE_ERROR] = {{167, DEFAULT}, {COLOR_RED, DEFAULT}, A_BOLD, A_BOLD},
    [ROLE_BLUE] = {{68, DEFAULT}, {COLOR_BLUE, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_CYAN] = {{31, DEFAULT}, {COLOR_CYAN, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_GREEN] = {{71, DEFAULT}, {COLOR_GREEN, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_AMBER] = {{172, DEFAULT}, {COLOR_YELLOW, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_RED] = {{167, DEFAULT}, {COLOR_RED, DEFAULT}, A_NORMAL, A_NORMAL},
    [ROLE_MAGENTA] = {{134, DEFAULT}, {COLOR_MAGENTA, DEFAULT}, A_NORMAL, A_NORMAL},
};

static bool has_unicode, has_colour;

void paint_prepare(bool unicode) {
    const char *refusal = g_getenv("NO_COLOR");
    has_unicode = unicode;
    has_colour = !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short role = 1; has_colour && role < ROLE_COUNT; role++) {
        const short *colours = COLORS >= 256 ? looks[role].rich : looks[role].basic;
        init_pair(role, colours[0], colours[1]);
    }
}

bool paint_has_colour(void) {
    return has_colour;
}

Area paint_begin(void) {
    erase();
    return (Area){0, 0, COLS, LINES};
}

void paint_finish(const Pen *cursor) {
    if (cursor)
        move(cursor->y, MIN(cursor->x, COLS - 1));
    leaveok(stdscr, !cursor);
    refresh();
    curs_set(cursor != NULL);
}

Area area_take_top(Area *area, int rows) {
    Area strip = *area;
    strip.height = CLAMP(rows, 0, area->height);
    area->y += strip.height;
    area->height -= strip.height;
    return strip;
}

Area area_take_bottom(Area *area, int rows) {
    Area strip = *area;
    strip.height = CLAMP(rows, 0, area->height);
    area->height -= strip.height;
    strip.y += area->height;
    return strip;
}

Area area_take_left(Area *area, int columns) {
    Area strip = *area;
    strip.width = CLAMP(columns, 0, area->width);
    area->x += strip.width;
    area->width -= strip.width;
    return strip;
}

bool area_contains(Area area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

Pen pen_at(Area area, int row) {
    return (Pen){area.x, area.y + row, .end = area.x + (row >= 0 && row < area.height ? area.width : 0)};
}

Pen pen_dry(void) {
    return (Pen){.end = LONGEST_BYTES, .dry = true};
}

Pen pen_take_end(Pen *pen, int columns) {
    Pen tail = *pen;
    tail.x = pen->end = MAX(pen->end - columns, MIN(pen->x, pen->end));
    return tail;
}

// Converts the text to characters that the terminal can show.
static GArray *characters_of(const char *text, size_t length) {
    g_autoptr(GString) safe = g_string_new(NULL);
    safe_append(safe, text, MIN(length, LONGEST_BYTES));
    GArray *characters = g_array_sized_new(FALSE, FALSE, sizeof(wchar_t), safe->len + 1);
    for (const char *at = safe->str; *at; at = g_utf8_next_char(at)) {
        wchar_t shown[16] = {(wchar_t)g_utf8_get_char(at)};
        if (shown[0] > '~' && (!has_unicode || wcwidth(shown[0]) < 0))
            swprintf(shown, G_N_ELEMENTS(shown), shown[0] > 0xffff ? L"\\U%08x" : L"\\u%04x", shown[0]);
        g_array_append_vals(characters, shown, wcslen(shown));
    }
    return characters;
}

void pen_write_length(Pen *pen, Role role, const char *text, size_t length) {
    int available = pen_columns_left(pen);
    if (available == 0 || length == 0)
        return;
    g_autoptr(GArray) wide = characters_of(text, length);
    wchar_t *characters = (wchar_t *)wide->data;
    int count = (int)wide->len;
    int columns = wcswidth(characters, count);
    if (columns > available) {
        while (columns >= available)
            columns -= wcwidth(characters[--count]);
        characters[count++] = has_unicode ? L'…' : L'~';
        columns = available;
    }
    role = pen->forced ?: role;
    if (!pen->dry) {
        attr_t attributes = has_colour ? looks[role].coloured : looks[role].monochrome;
        attr_set(pen->inverted ? attributes ^ A_REVERSE : attributes, has_colour ? role : 0, NULL);
        mvaddnwstr(pen->y, pen->x, characters, count);
    }
    pen->x += columns;
}

void pen_write(Pen *pen, Role role, const char *text) {
    pen_write_length(pen, role, text, text ? strlen(text) : 0);
}

void pen_printf(Pen *pen, Role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_write(pen, role, text);
}

void pen_write_end(Pen *pen, Role role, const char *text) {
    Pen tail = pen_take_end(pen, text_columns(text));
    pen_write(&tail, role, text);
}

void pen_repeat(Pen *pen, Role role, const char *glyph, int count) {
    g_autoptr(GString) run = g_string_new(NULL);
    for (int i = MIN(count, pen_columns_left(pen)); i > 0; i--)
        g_string_append(run, glyph);
    pen_write(pen, role, run->str);
}

int text_columns(const char *text) {
    Pen pen = pen_dry();
    pen_write(&pen, ROLE_PLAIN, text);
    return pen.x;
}

char **text_wrap(const char *text, int columns) {
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *start = valid, *end; *start; start = end + (*end == ' ')) {
        const char *space = NULL;
        int used = 0;
        for (end = start; *end && (end == start || used < columns); end = g_utf8_next_char(end)) {
            used += 1 + g_unichar_iswide(g_utf8_get_char(end));
            space = *end == ' ' && end > start ? end : space;
        }
        end = *end && *end != ' ' && space ? space : end;
        g_autofree char *line = g_strndup(start, end - start);
        g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}

void pen_class(Pen *pen, Role role, const char *name) {
    const char *simple = class_simple_name(name);
    int excess = text_columns(name) - pen_columns_left(pen);
    g_autoptr(GString) package = g_string_new(NULL);
    for (const char *part = name, *next; part < simple; part = next) {
        next = part + strcspn(part, ".") + 1;
        int kept = excess > 0 && next - part > 2 && g_ascii_isalpha(*part) ? 1 : (int)(next - part - 1);
        g_string_append_printf(package, "%.*s.", kept, part);
        excess -= (int)(next - part - 1) - kept;
    }
    if (excess <= 0)
        pen_write(pen, ROLE_DIM, package->str);
    pen_write(pen, role, simple);
}

void pen_bar(Pen *pen, Role role, double fraction, int width, const char *track) {
    static const char *const tips[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int end = pen->x + MIN(width, pen_columns_left(pen));
    int eighths = fraction > 0 ? MAX((int)lround(MIN(fraction, 1) * 8 * (end - pen->x)), 1) : 0;
    // Bars in a list are shorter than the row's height, to keep them apart, and Unicode has no such block in partial
    // widths.
    if (!track && eighths > 8)
        eighths = (eighths + 4) / 8 * 8;
    pen_repeat(pen, role, glyph(track ? "█" : "▇", "#"), eighths / 8);
    if (eighths % 8 && pen->x < end)
        pen_write(pen, role, glyph(tips[eighths % 8], "|"));
    pen_repeat(pen, ROLE_DIM, track ?: " ", end - pen->x);
}

const char *glyph(const char *unicode, const char *ascii) {
    return has_unicode ? unicode : ascii;
}

const char *glyph_level(int eighths) {
    static const char *const levels[][2] = {{" ", " "}, {"▁", "_"}, {"▂", "."}, {"▃", "-"}, {"▄", "="},
                                            {"▅", "+"}, {"▆", "*"}, {"▇", "#"}, {"█", "#"}};
    return levels[CLAMP(eighths, 0, 8)][!has_unicode];
}

Role role_named(const NamedRole *roles, const char *name) {
    while (roles->name && g_strcmp0(roles->name, name) != 0)
        roles++;
    return roles->role;
}

Role role_of_space(const char *space) {
    static const NamedRole roles[] = {{"eden", ROLE_EDEN},
                                      {"survivor", ROLE_SURVIVOR},
                                      {"humongous", ROLE_HUMONGOUS},
                                      {"free", ROLE_DIM},
                                      {NULL, ROLE_OLD}};
    return role_named(roles, space ?: "free");
}
