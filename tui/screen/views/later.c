#include "screen/views/views.h"

void threads_open(Screen *screen) {
    command_open(screen, WORDS("threads"));
}

void dominators_open(Screen *screen, const char *object, const char *title) {
    view_retitle(command_open(screen, WORDS("retained", object)), title);
}

void events_open(Screen *screen) {
    command_open(screen, WORDS("events"));
}

const KeyBinding control_keys[] = {{0}};

bool control_is_stopped(const Screen *screen) {
    return screen->control.sample != NULL;
}

void control_status_draw(const Screen *screen, Pen *pen) {
    pen_write(pen, ROLE_PLAIN, sample_text(screen->control.sample, "stopped"));
}
