// The first values of an object, in one line.
#pragma once

#include "model/oop.h"

// Writes into an empty string the values that oop_append_summary leaves out: {id=7, name="x"}, [1, 2, 3] or "size 3".
// The string stays empty if the summary says it all.
void object_preview(Vm *vm, const Oop *object, GString *out);

// True for a string, a box or an enum constant, whose summary is its whole value.
bool is_plain_value(Vm *vm, const Oop *object);
