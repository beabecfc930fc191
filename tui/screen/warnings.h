// A result's warnings, notes and totals, shown in the same way below every view.
#pragma once

#include "screen/view.h"

// Cuts a strip off the bottom of the area, and draws the warnings and then the notes of the view's result there.
void warnings_draw(const View *view, Area *area);

// The result's totals, for the status line of a view that has none of its own.
void totals_draw(const View *view, Pen *pen);

// The result of the command behind the view, before any filtering; NULL if there is none yet.
const Document *view_result(const View *view);
