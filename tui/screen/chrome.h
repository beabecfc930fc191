// What is always on the screen, around the view.
#pragma once

#include "screen/view.h"

// Paints the whole screen.
void chrome_draw(Screen *screen);

// Writes the text in as many rows as it needs, broken between words. Returns how many.
int paragraph_draw(Area area, Role role, const char *text);
