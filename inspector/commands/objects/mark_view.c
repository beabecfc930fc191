#include "commands/objects/mark_view.h"

char *mark_field_bits(const MarkField *field) {
    char *bits = g_strnfill(field->width, '0');
    for (unsigned i = 0; i < field->width; i++)
        if (field->value >> (field->width - 1 - i) & 1)
            bits[i] = '1';
    return bits;
}

// Two lines, the bits and their labels, that fit into 80 columns.
static json_t *word_draw(Document *result, const MarkFormat *format, uint64_t word) {
    MarkField fields[MAX_MARK_FIELDS];
    size_t count = mark_fields(format, word, fields);
    g_autoptr(GString) bits_line = g_string_new(NULL);
    g_autoptr(GString) label_line = g_string_new(NULL);
    json_t *list = json_array();
    for (const MarkField *field = fields; field < fields + count; field++) {
        g_autofree char *bits = mark_field_bits(field);
        const char *label = field->width < strlen("unused") && g_str_equal(field->name, "unused") ? "-" : field->name;
        int width = (int)MAX(field->width, strlen(label));
        g_string_append_printf(bits_line, " %-*s", width, bits);
        g_string_append_printf(label_line, " %-*s", width, label);
        json_array_append_new(list, json_pack("{s:s, s:i, s:i, s:s}", "name", field->name, "shift", field->shift,
                                              "width", field->width, "bits", bits));
    }
    document_text(result, " %s", g_strchomp(bits_line->str));
    document_text(result, " %s", label_line->str);
    return list;
}

void mark_show(Document *result, const MarkFormat *format, const Lock *lock) {
    const Mark *mark = &lock->mark;
    g_autofree char *phrase = mark_phrase(lock);
    document_text(result, "mark 0x%016" PRIx64 ": %s", mark->raw, phrase);
    json_t *fields = word_draw(result, format, mark->raw);
    json_t *displaced_fields = json_null();
    if (lock->displaced) {
        document_link(result, SPAN_ADDRESS, mark->pointer, "displaced header 0x%016" PRIx64 ", in the %s at ",
                      lock->displaced, lock->monitor ? "monitor" : "lock record");
        document_end_line(result, BLOCK_TEXT, 0);
        displaced_fields = word_draw(result, format, lock->displaced);
    } else if (lock->monitor) {
        document_link(result, SPAN_ADDRESS, lock->monitor, "monitor at ");
        document_text(result, ", kept in the VM's table");
    }
    json_t *fact =
        json_record({"raw", cell_word(mark->raw)}, {"state", cell_static(mark_state_name(mark->state))},
                    {"hash", mark->hash ? cell_integer(mark->hash) : NO_CELL}, {"age", cell_if_known(mark->age)},
                    {"owner", cell_static(lock->owner)}, {"pointer", cell_address(mark->pointer)},
                    {"displaced", cell_address(lock->displaced)}, {"monitor", cell_address(lock->monitor)},
                    {"recursions", lock->monitor ? cell_integer((int64_t)lock->recursions) : NO_CELL},
                    {"fields", cell_json(result, fields)}, {"displaced_fields", cell_json(result, displaced_fields)});
    json_object_set_new(result->facts, "mark", fact);
}
