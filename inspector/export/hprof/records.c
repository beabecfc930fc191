#include "export/hprof/records.h"

enum { SEGMENT_BYTES = 1 << 20 };

void number_append(GString *out, uint64_t value, unsigned bytes) {
    uint8_t whole[sizeof value];
    g_string_append_len(out, (const char *)put_u64(whole, value) - bytes, bytes);
}

void record_begin(GString *out, RecordTag tag, uint32_t length) {
    uint8_t header[RECORD_HEADER_BYTES];
    put_record_header(header, tag, length);
    g_string_append_len(out, (const char *)header, sizeof header);
}

void records_init(Records *records) {
    static const char magic[] = "JAVA PROFILE 1.0.2";
    *records = (Records){
        .strings = g_string_new_len(magic, sizeof magic),
        .loads = g_string_new(NULL),
        .frames = g_string_new(NULL),
        .traces = g_string_new(NULL),
        .segments = g_string_new(NULL),
        .string_ids = g_hash_table_new(g_str_hash, g_str_equal),
    };
    number_append(records->strings, ID_BYTES, 4);
    number_append(records->strings, g_get_real_time() / G_TIME_SPAN_MILLISECOND, 8);
    record_begin(records->traces, RECORD_TRACE, 12);
    number_append(records->traces, EMPTY_TRACE, 4);
    number_append(records->traces, 0, 8); // no thread and no frames
    record_begin(records->segments, RECORD_SEGMENT, 0);
}

void records_clear(Records *records) {
    GString *parts[] = {records->strings, records->loads, records->frames, records->traces, records->segments};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_free(parts[i], TRUE);
    g_hash_table_unref(records->string_ids);
}

uint64_t records_string(Records *records, const char *text) {
    uint64_t id = text ? GPOINTER_TO_SIZE(g_hash_table_lookup(records->string_ids, text)) : 0;
    if (id || !text)
        return id;
    id = g_hash_table_size(records->string_ids) + 1;
    g_hash_table_insert(records->string_ids, (void *)text, GSIZE_TO_POINTER(id));
    record_begin(records->strings, RECORD_STRING, ID_BYTES + strlen(text));
    number_append(records->strings, id, ID_BYTES);
    g_string_append(records->strings, text);
    return id;
}

static void segment_close(Records *records) {
    put_record_header((uint8_t *)records->segments->str + records->open_segment, RECORD_SEGMENT,
                      records->segments->len - records->open_segment - RECORD_HEADER_BYTES);
    records->open_segment = records->segments->len;
}

GString *records_entry(Records *records, EntryTag tag, uint64_t id) {
    GString *out = records->segments;
    if (out->len - records->open_segment > SEGMENT_BYTES) {
        segment_close(records);
        record_begin(out, RECORD_SEGMENT, 0);
    }
    number_append(out, tag, 1);
    number_append(out, id, ID_BYTES);
    return out;
}

const GString *records_join(Records *records) {
    segment_close(records);
    const GString *rest[] = {records->loads, records->frames, records->traces, records->segments};
    for (size_t i = 0; i < G_N_ELEMENTS(rest); i++)
        g_string_append_len(records->strings, rest[i]->str, (gssize)rest[i]->len);
    return records->strings;
}
