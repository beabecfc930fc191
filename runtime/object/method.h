// Methods, laid out as in JDK 17.
#pragma once

#include "object/pool.h"

struct line_entry {
    uint16_t bci, line;
};

struct local_entry {
    uint16_t start_bci, length, name_index, descriptor_index, signature_index, slot;
};

struct handler_entry {
    uint16_t start_bci, end_bci, handler_bci, catch_type_index;
};

enum { METHOD_HAS_LINES = 1, METHOD_HAS_LOCALS = 4, METHOD_HAS_HANDLERS = 8 };

// After the bytecode come the compressed line table and, backwards from the end, the handlers and the locals.
struct const_method {
    struct pool *pool;
    int32_t size_in_words;
    uint16_t flags, code_size, name_index, signature_index, idnum, max_stack, max_locals;
    uint16_t parameter_slots; // with the receiver
    _Alignas(8) uint8_t code[];
};

enum { METHOD_NONVIRTUAL = -2 };

struct method {
    void *interp; // the interpreter's own
    struct const_method *constant;
    struct instance_klass *holder;
    struct symbol *name, *signature;
    int32_t access_flags;
    // Its slot in the vtable or, if the holder is an interface, in that interface's part of an itable.
    // METHOD_NONVIRTUAL if it is static, private or a constructor, or is final and overrides nothing.
    int32_t vtable_index;
};

struct method_spec {
    uint16_t access_flags, name_index, signature_index, max_stack, max_locals, parameter_slots;
    uint16_t code_size, handler_count;
    uint32_t line_count;
    uint16_t local_count;
    const uint8_t *code;
    const struct line_entry *lines;
    const struct local_entry *locals;
    const struct handler_entry *handlers;
};

// Copies all that `spec` points to. Its indices must be UTF8 entries. NULL if the metaspace is full.
struct method *method_create(struct pool *pool, const struct method_spec *spec);
struct line_cursor {
    const uint8_t *next;
    struct line_entry entry;
};

// for (struct line_cursor lines = method_lines(method); line_cursor_next(&lines);) use(lines.entry);
struct line_cursor method_lines(const struct method *method);
bool line_cursor_next(struct line_cursor *cursor);
// -1 if there is no line table.
int method_line_at(const struct method *method, uint16_t bci);
