// Drawing: colours by role, and a pen that writes any text safely within its bounds.
#pragma once

#include "screen/figure.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ROLE_PLAIN,
    ROLE_DIM,
    ROLE_STRONG,
    ROLE_BANNER,
    ROLE_BANNER_STRONG,
    ROLE_ALERT,
    ROLE_SELECTED,
    ROLE_SELECTED_BAR,
    ROLE_FLASH,
    ROLE_ACCENT,
    ROLE_KEY,
    ROLE_ERROR,
    ROLE_BLUE,
    ROLE_CYAN,
    ROLE_GREEN,
    ROLE_AMBER,
    ROLE_RED,
    ROLE_MAGENTA,
    ROLE_COUNT,

    ROLE_LINK = ROLE_CYAN,
    ROLE_STRING = ROLE_GREEN,
    ROLE_NUMBER = ROLE_AMBER,
    ROLE_GROWTH = ROLE_RED,
    ROLE_SHRINKAGE = ROLE_GREEN,
    ROLE_EDEN = ROLE_GREEN,
    ROLE_SURVIVOR = ROLE_AMBER,
    ROLE_OLD = ROLE_BLUE,
    ROLE_HUMONGOUS = ROLE_MAGENTA,
} Role;

typedef struct {
    int x, y, width, height;
} Area;

// Writes along one row, from x up to `end`.
typedef struct {
    int x, y, end;
    Role forced; // if not ROLE_PLAIN, it replaces every role
    bool inverted;
    bool dry; // it only moves, to measure
} Pen;

void paint_prepare(bool unicode);
bool paint_has_colour(void);
// Blanks the screen and returns its area. Nothing shows until paint_finish, which puts the cursor at the pen, if any.
Area paint_begin(void);
void paint_finish(const Pen *cursor);

// Each cuts a strip off the area, and returns the strip.
Area area_take_top(Area *area, int rows);
Area area_take_bottom(Area *area, int rows);
Area area_take_left(Area *area, int columns);
bool area_contains(Area area, int x, int y);

// A row outside the area gives a pen that writes nothing.
Pen pen_at(Area area, int row);
Pen pen_dry(void);

static inline int pen_columns_left(const Pen *pen) {
    return MAX(pen->end - pen->x, 0);
}

// Cuts the last columns off the pen, and returns a pen for them.
Pen pen_take_end(Pen *pen, int columns);

// The text may come from a target. Text that does not fit ends in an ellipsis.
void pen_write_length(Pen *pen, Role role, const char *text, size_t length);
void pen_write(Pen *pen, Role role, const char *text);
void pen_printf(Pen *pen, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
// Writes at the pen's far end, and keeps later text away from there.
void pen_write_end(Pen *pen, Role role, const char *text);
void pen_repeat(Pen *pen, Role role, const char *glyph, int count);
int text_columns(const char *text);
// Lines of about so many columns, broken at spaces where there are any. The caller frees them.
char **text_wrap(const char *text, int columns);

// A class's name with its package dimmed, and shortened to initials as far as the width requires.
void pen_class(Pen *pen, Role role, const char *name);
// A bar that fills this fraction of `width`; `track` is drawn in the rest; it is NULL in a list.
void pen_bar(Pen *pen, Role role, double fraction, int width, const char *track);

// The Unicode form if the terminal can show it, and otherwise the ASCII form.
const char *glyph(const char *unicode, const char *ascii);
// A block that fills this many eighths of a cell's height.
const char *glyph_level(int eighths);
typedef struct {
    const char *name; // NULL in the last, whose role is for every other name
    Role role;
} NamedRole;

// `name` may be NULL.
Role role_named(const NamedRole *roles, const char *name);
// By the name of a space; NULL stands for free memory.
Role role_of_space(const char *space);
