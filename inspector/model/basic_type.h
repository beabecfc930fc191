// The types of Java fields and array elements, and their names.
#pragma once

#include <glib.h>

// HotSpot's numbers, which layout helpers hold.
typedef enum {
    TYPE_BOOLEAN = 4,
    TYPE_CHAR,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_BYTE,
    TYPE_SHORT,
    TYPE_INT,
    TYPE_LONG,
    TYPE_REFERENCE,
} BasicType;

// The type for a descriptor's first letter. Any letter that is not a primitive's means a reference.
BasicType basic_type_of_letter(char letter);
const char *basic_type_name(BasicType type);
unsigned basic_type_bytes(BasicType type, unsigned reference_bytes);

// Appends "java.util.Map$Entry[]" for "[Ljava/util/Map$Entry;", and "int" for "I".
void descriptor_append_name(GString *out, const char *descriptor);
// The same for a Klass's name, which is a descriptor only for an array: "java/lang/String", "[B".
void class_name_append(GString *out, const char *internal);
