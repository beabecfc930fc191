// Where a row leads. The keys of its cells say what they name, so this works for any command's rows.
#pragma once

#include "screen/view.h"

// Opens what the row is about. False if it names nothing.
bool link_follow(Screen *screen, const Row *row);
// Opens what one value names. False if it is no address and no list.
bool link_follow_cell(Screen *screen, Sample *sample, const char *key, Cell cell);
// Opens the object, class or method at an address that the sample holds, or else the memory there.
void address_open(Screen *screen, Sample *sample, Address address);

// The OBJECT argument for the object that the row names, or NULL. The caller frees it.
char *row_object(const Screen *screen, const Row *row);

// The keys that ask about the selected object or class.
extern const KeyBinding link_keys[];
