#include "object/method.h"

// A line entry is one byte of two small deltas, or LINE_ESCAPE and two zigzag numbers in JDK 17's UNSIGNED5.
enum { LINE_END = 0, LINE_ESCAPE = 0xff, LINE_BITS = 3, BCI_BITS = 5, LOW_CODES = 192, HIGH_BITS = 6 };

static void write_byte(GByteArray *bytes, uint8_t byte) {
    g_byte_array_append(bytes, &byte, 1);
}

static void write_signed(GByteArray *bytes, int32_t number) {
    uint32_t value = (uint32_t)number << 1 ^ (uint32_t)(number >> 31);
    for (; value >= LOW_CODES; value = (value - LOW_CODES) >> HIGH_BITS)
        write_byte(bytes, LOW_CODES + (value - LOW_CODES) % (1 << HIGH_BITS));
    write_byte(bytes, value);
}

static int32_t read_signed(const uint8_t **next) {
    uint32_t value = 0, byte, shift = 0;
    do {
        byte = *(*next)++;
        value += byte << shift;
        shift += HIGH_BITS;
    } while (byte >= LOW_CODES);
    return (int32_t)(value >> 1 ^ -(value & 1));
}

static GByteArray *compress_lines(const struct line_entry *lines, size_t count) {
    GByteArray *bytes = g_byte_array_new();
    struct line_entry previous = {0};
    for (size_t i = 0; i < count; previous = lines[i++]) {
        int32_t bci = lines[i].bci - previous.bci, line = lines[i].line - previous.line;
        uint8_t packed = (uint32_t)bci << LINE_BITS | (uint32_t)line;
        if ((uint32_t)bci >> BCI_BITS || (uint32_t)line >> LINE_BITS || packed == LINE_ESCAPE) {
            write_byte(bytes, LINE_ESCAPE);
            write_signed(bytes, bci);
            write_signed(bytes, line);
        } else if (packed != LINE_END) {
            write_byte(bytes, packed);
        }
    }
    write_byte(bytes, LINE_END);
    return bytes;
}

static char *tables_end(const struct const_method *constant) {
    return (char *)constant + (size_t)constant->size_in_words * 8;
}

static size_t table_size(uint16_t count, size_t entry_size) {
    return count ? count * entry_size + sizeof count : 0;
}

// Writes a table and its length so that they end at `end`, and returns where they start.
static char *write_table(char *end, const void *entries, uint16_t count, size_t entry_size) {
    if (!count)
        return end;
    ((uint16_t *)end)[-1] = count;
    return memcpy(end - table_size(count, entry_size), entries, count * entry_size);
}

struct method *method_create(struct pool *pool, const struct method_spec *spec) {
    g_autoptr(GByteArray) lines = spec->line_count ? compress_lines(spec->lines, spec->line_count) : NULL;
    size_t size = align_up(sizeof(struct const_method) + spec->code_size + (lines ? lines->len : 0) +
                               table_size(spec->handler_count, sizeof *spec->handlers) +
                               table_size(spec->local_count, sizeof *spec->locals),
                           8);
    struct method *method = metaspace_alloc(sizeof *method + size);
    if (!method)
        return NULL;
    struct const_method *constant = (struct const_method *)(method + 1);
    *constant = (struct const_method){
        .pool = pool,
        .size_in_words = size / 8,
        .flags = (lines ? METHOD_HAS_LINES : 0) | (spec->local_count ? METHOD_HAS_LOCALS : 0) |
                 (spec->handler_count ? METHOD_HAS_HANDLERS : 0),
        .code_size = spec->code_size,
        .name_index = spec->name_index,
        .signature_index = spec->signature_index,
        .max_stack = spec->max_stack,
        .max_locals = spec->max_locals,
        .parameter_slots = spec->parameter_slots,
    };
    if (spec->code_size)
        memcpy(constant->code, spec->code, spec->code_size);
    if (lines)
        memcpy(constant->code + spec->code_size, lines->data, lines->len);
    char *handlers = write_table(tables_end(constant), spec->handlers, spec->handler_count, sizeof *spec->handlers);
    write_table(handlers, spec->locals, spec->local_count, sizeof *spec->locals);
    *method = (struct method){
        .constant = constant,
        .name = pool->slots[spec->name_index].symbol,
        .signature = pool->slots[spec->signature_index].symbol,
        .access_flags = spec->access_flags,
        .vtable_index = METHOD_NONVIRTUAL,
    };
    return method;
}

struct line_cursor method_lines(const struct method *method) {
    static const uint8_t empty = LINE_END;
    const struct const_method *constant = method->constant;
    return (struct line_cursor){.next =
                                    constant->flags & METHOD_HAS_LINES ? constant->code + constant->code_size : &empty};
}

bool line_cursor_next(struct line_cursor *cursor) {
    if (*cursor->next == LINE_END)
        return false;
    uint8_t packed = *cursor->next++;
    cursor->entry.bci += packed == LINE_ESCAPE ? read_signed(&cursor->next) : packed >> LINE_BITS;
    cursor->entry.line += packed == LINE_ESCAPE ? read_signed(&cursor->next) : packed & ((1 << LINE_BITS) - 1);
    return true;
}

int method_line_at(const struct method *method, uint16_t bci) {
    int line = -1;
    uint16_t best = 0;
    for (struct line_cursor lines = method_lines(method); line_cursor_next(&lines);) {
        if (lines.entry.bci == bci)
            return lines.entry.line;
        if (lines.entry.bci < bci && lines.entry.bci >= best) {
            best = lines.entry.bci;
            line = lines.entry.line;
        }
    }
    return line;
}
