// The parts of the screen that surround the view.
#pragma once

#include "screen/view.h"

// Paints the whole screen.
void chrome_draw(Screen *screen);

// A paragraph in place of a view's rows.
void notice_draw(Area area, Role role, const char *text);
