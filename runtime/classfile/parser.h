// What the parts of the class file parser share.
#pragma once

#include "class_file.h"

struct parser {
    struct cursor input;
    struct class_file *file;
    const char *name;
    GError *error; // the first fault found
};

// Records a fault and returns false. Truncation takes precedence, since it explains whatever was misread after it.
bool parser_fail(struct parser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The text of a constant that must have the given tag. If it does not, records the fault and returns "".
const char *parser_text(struct parser *parser, unsigned index, enum pool_tag tag);

// Reads the constant pool and checks all that its entries say of each other.
bool parser_read_constants(struct parser *parser);
