#include "modified_utf8.h"

#include <glib.h>

enum { SURROGATE_BYTES = 3 };

bool modified_utf8_is_valid(const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length;) {
        uint8_t lead = bytes[i++];
        if (lead && lead < 0x80)
            continue;
        if (lead < 0xc0 || lead >= 0xf0)
            return false;
        for (int more = lead < 0xe0 ? 1 : 2; more > 0; more--)
            if (i == length || (bytes[i++] & 0xc0) != 0x80)
                return false;
    }
    return true;
}

char *modified_utf8_from_text(const char *text) {
    GString *modified = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (character <= UINT16_MAX || !g_unichar_validate(character)) {
            g_string_append_c(modified, *text++);
            continue;
        }
        g_autofree gunichar2 *pair = g_ucs4_to_utf16(&character, 1, NULL, NULL, NULL);
        g_string_append_unichar(g_string_append_unichar(modified, pair[0]), pair[1]);
        text = g_utf8_next_char(text);
    }
    return g_string_free(modified, false);
}

// 0 unless the text starts with a surrogate. The first two bytes are enough to tell.
static gunichar2 leading_surrogate(const char *text) {
    bool is_surrogate = text[0] == '\xed' && (text[1] & 0xe0) == 0xa0 && (text[2] & 0xc0) == 0x80;
    return is_surrogate ? g_utf8_get_char(text) : 0;
}

char *modified_utf8_to_text(const char *modified) {
    GString *text = g_string_new(NULL);
    while (*modified) {
        gunichar2 high = leading_surrogate(modified), low = high ? leading_surrogate(modified + SURROGATE_BYTES) : 0;
        g_autofree char *character = low ? g_utf16_to_utf8((gunichar2[]){high, low}, 2, NULL, NULL, NULL) : NULL;
        g_string_append_len(text, character ?: modified, character ? -1 : 1);
        modified += character ? 2 * SURROGATE_BYTES : 1;
    }
    return g_string_free(text, false);
}
