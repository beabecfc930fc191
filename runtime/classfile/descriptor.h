// Class names, field descriptors and method descriptors, as class files spell them.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_ARRAY_DIMENSIONS = 255, MAX_ARGUMENT_SLOTS = 255 };

// A binary name with slashes, such as "java/util/Map$Entry".
bool class_name_is_valid(const char *name, size_t length);
bool member_name_is_valid(const char *name, bool is_method);
bool field_descriptor_is_valid(const char *descriptor);
bool method_descriptor_is_valid(const char *descriptor);
// The same, with the rules for constructors and initialisers.
bool method_signature_is_valid(const char *name, const char *descriptor);

// The functions below take valid input. A `type` points at one field descriptor, which other text may follow.

static inline bool type_is_reference(const char *type) {
    return *type == 'L' || *type == '[';
}

// The stack slots that a value takes: two for long and double, none for void.
static inline unsigned type_slots(const char *type) {
    return *type == 'J' || *type == 'D' ? 2 : *type != 'V';
}

// The first character after the type.
const char *type_end(const char *type);

// The name that a Class constant would give a reference type: "java/lang/String" or "[I".
char *type_class_name(const char *type);

// The descriptor of the class that a Class constant names.
char *class_name_descriptor(const char *name);

// The return type.
const char *descriptor_result(const char *descriptor);

// The slots that the parameters take, without a receiver.
unsigned descriptor_argument_slots(const char *descriptor);

// The name as Class.getName gives it: "java.lang.String", "[Ljava.lang.String;".
char *class_name_dotted(const char *name);

// The type as Java source spells it: "int[]", "java.lang.String".
char *type_source_name(const char *type);

// The parameters as Java source spells them: "int, java.lang.String[]".
char *descriptor_source_parameters(const char *descriptor);
