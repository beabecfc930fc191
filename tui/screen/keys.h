// The keys that every view has, and how a key finds its binding.
#pragma once

#include "screen/view.h"

typedef struct {
    const char *title;
    const KeyBinding *keys;
} KeyGroup;

// The list ends with a zeroed group.
extern const KeyGroup common_key_groups[];

// Pointers to the KeyBindings that apply now, in the order in which they are tried.
GPtrArray *keys_in_force(const View *view);
void keys_dispatch(Screen *screen, const KeyPress *key);

// Cancels the work that the user waits for, lifts the filter, or goes back: the first of these that can be done.
void key_back(View *view, const KeyPress *key);
