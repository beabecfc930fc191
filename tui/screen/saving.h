// Writing to a file from the screen, in the format that its name ends in. The status line tells how it went.
#pragma once

#include "screen/view.h"

// Asks for a name, and saves the view as it is.
void key_save(View *view, const KeyPress *key);
// Runs the request, which it takes, and writes the result to its "output".
void request_save(Screen *screen, Request *request);
