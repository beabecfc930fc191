// One line of input, in place of the status line.
#pragma once

#include "screen/paint.h"
#include "screen/terminal.h"

typedef struct View View;

typedef struct {
    const char *label;
    // Each is optional, and is given the view that is on top.
    void (*changed)(View *view, const char *text); // also with "" when it is given up
    void (*accepted)(View *view, const char *text);
    void (*complete)(View *view, const char *text);
    bool remembers; // Up and Down recall earlier lines
} InputType;

typedef struct {
    const InputType *type; // NULL while none is open
    GString *text;
    size_t cursor; // in bytes
    GPtrArray *history;
    guint recalled;
} Input;

void input_open(Input *input, const InputType *type, const char *text);
// False for a key that the view should have instead.
bool input_key(Input *input, View *view, const KeyPress *key);
// Leaves the pen where the cursor belongs.
void input_draw(const Input *input, Pen *pen);
void input_clear(Input *input);

// True if the key is one of these, which have spaces between them.
bool key_is(const KeyPress *key, const char *names);
