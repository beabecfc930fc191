// Java values and the parts of an object, as cells.
#pragma once

#include "analysis/object_layout.h"
#include "commands/document/document.h"
#include "model/value.h"

// A reference is its address, or null.
Cell cell_value(Document *result, Value value);

// A short phrase for the object at the address (see oop_append_summary); "null" for 0.
Cell cell_summary(Document *result, Vm *vm, Address object);

// See object_preview. Null where the summary says it all.
Cell cell_preview(Document *result, Vm *vm, const Oop *object);

// The name in Java source of the type that has this descriptor.
Cell cell_type(Document *result, const char *descriptor);

// "mark", "field", "static", "gap"...
const char *part_kind_name(const ObjectPart *part);
// A field's name, or a phrase in parentheses for what is no field.
const char *part_name(const ObjectPart *part);
// A field's type, or an array's element type; else null.
Cell cell_part_type(Document *result, const Klass *klass, const ObjectPart *part);
