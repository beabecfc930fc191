#include "alloc/strings.h"

#include "alloc/allocate.h"

oop string_new(struct thread *thread, size_t length, uint8_t coder) {
    oop value = array_new(thread, &well_known.type_arrays[T_BYTE]->klass, MIN(length << coder, (size_t)INT32_MAX));
    if (!value)
        return NULL;
    handle_push(thread, value);
    oop string = instance_new(thread, &well_known.string->klass);
    value = handle_pop(thread);
    if (string) {
        slot_store(object_field(string, well_known.string_value), value);
        *(uint8_t *)object_field(string, well_known.string_coder) = coder;
    }
    return string;
}

static oop string_from_utf16(struct thread *thread, const uint16_t *chars, size_t length) {
    uint16_t all_bits = 0;
    for (size_t i = 0; i < length; i++)
        all_bits |= chars[i];
    oop string = string_new(thread, length, all_bits > UINT8_MAX ? STRING_UTF16 : STRING_LATIN1);
    if (!string)
        return NULL;
    uint8_t *bytes = array_data(string_value(string));
    if (all_bits > UINT8_MAX)
        memcpy(bytes, chars, length * sizeof *chars);
    else
        for (size_t i = 0; i < length; i++)
            bytes[i] = chars[i];
    return string;
}

// GLib's decoder refuses two forms that modified UTF-8 uses: surrogates, and a zero in two bytes.
static gunichar decode_character(const uint8_t **next, const uint8_t *end) {
    enum { REPLACEMENT = 0xfffd };
    uint8_t lead = *(*next)++;
    if (lead < 0x80)
        return lead;
    int trailing = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc0 || lead > 0xf4)
        return REPLACEMENT;
    gunichar character = lead & 0x3f >> trailing;
    for (; trailing; trailing--) {
        if (*next == end || (**next & 0xc0) != 0x80)
            return REPLACEMENT;
        character = character << 6 | (*(*next)++ & 0x3f);
    }
    return character > 0x10ffff ? REPLACEMENT : character;
}

oop string_from_utf8(struct thread *thread, const char *text, size_t size) {
    g_autofree uint16_t *chars = g_try_new(uint16_t, size + 1);
    if (!chars) {
        thread->out_of_memory = "native memory";
        return NULL;
    }
    size_t length = 0;
    for (const uint8_t *next = (const uint8_t *)text, *end = next + size; next < end;) {
        gunichar character = decode_character(&next, end);
        if (character > UINT16_MAX) {
            chars[length++] = 0xd800 | (character - 0x10000) >> 10;
            character = 0xdc00 | (character & 0x3ff);
        }
        chars[length++] = character;
    }
    return string_from_utf16(thread, chars, length);
}

oop string_intern(struct thread *thread, oop string) {
    oop interned = string_table_add(string);
    if (!interned)
        metaspace_exhausted(thread);
    return interned;
}
