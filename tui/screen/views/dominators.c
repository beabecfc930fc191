#include "screen/views/views.h"

void dominators_open(Screen *screen, const char *object, const char *title) {
    view_retitle(command_open(screen, WORDS("retained", object)), title);
}
