// The inner loops of String, and conversions between numbers and text.
#include "natives/table.h"

#include <stdlib.h>

NATIVE(intern) {
    return slot_object(allocated(thread, string_intern(thread, arguments[0].object)));
}

NATIVE(mismatch) {
    const uint8_t *first = array_bytes(arguments[0]) + arguments[1].i;
    const uint8_t *second = array_bytes(arguments[2]) + arguments[3].i;
    int32_t length = arguments[4].i;
    int32_t i = 0;
    while (length - i >= 8 && memcmp(first + i, second + i, 8) == 0)
        i += 8;
    while (i < length && first[i] == second[i])
        i++;
    return slot_int(i < length ? i : -1);
}

NATIVE(hash_latin1) {
    const uint8_t *bytes = array_bytes(arguments[0]);
    uint32_t hash = 0;
    for (int32_t i = 0, length = array_length(arguments[0].object); i < length; i++)
        hash = 31 * hash + bytes[i];
    return slot_int(hash);
}

NATIVE(index_of) {
    const uint8_t *bytes = array_bytes(arguments[0]);
    const uint8_t *found = memmem(bytes + arguments[1].i, MAX(arguments[2].i - arguments[1].i, 0),
                                  array_bytes(arguments[3]), array_length(arguments[3].object));
    return slot_int(found ? found - bytes : -1);
}

NATIVE(index_of_byte) {
    const uint8_t *bytes = array_bytes(arguments[0]);
    const uint8_t *found = memchr(bytes + arguments[1].i, arguments[3].i, MAX(arguments[2].i - arguments[1].i, 0));
    return slot_int(found ? found - bytes : -1);
}

NATIVE(put_decimal) {
    char digits[MAX_DECIMAL_LENGTH];
    const char *start = decimal_format(digits, arguments[2].l);
    size_t length = digits + sizeof digits - start;
    memcpy(array_bytes(arguments[0]) + arguments[1].i, start, length);
    return slot_int(arguments[1].i + length);
}

NATIVE(decimal) {
    char digits[MAX_DECIMAL_LENGTH];
    const char *start = decimal_format(digits, arguments[0].l);
    size_t length = digits + sizeof digits - start;
    oop string = allocated(thread, string_new(thread, length, STRING_LATIN1));
    if (string)
        memcpy(array_data(string_value(string)), start, length);
    return slot_object(string);
}

// This and the parsers count on the C locale, which oopvm never leaves.
NATIVE(scientific) {
    g_autofree char *text = g_strdup_printf("%.*e", arguments[2].i, arguments[0].d);
    return slot_object(string_of(thread, text));
}

NATIVE(parse_double) {
    g_autofree char *text = string_to_utf8(arguments[0].object, NULL);
    return slot_double(strtod(text, NULL));
}

NATIVE(parse_float) {
    g_autofree char *text = string_to_utf8(arguments[0].object, NULL);
    return slot_float(strtof(text, NULL));
}

NATIVE(unicode_type) {
    return slot_int(g_unichar_type(arguments[0].i));
}

NATIVE(unicode_upper) {
    return slot_int(g_unichar_toupper(arguments[0].i));
}

NATIVE(unicode_upper_text) {
    char character[6];
    g_autofree char *text = g_utf8_strup(character, g_unichar_to_utf8(arguments[0].i, character));
    return slot_object(string_of(thread, text));
}

NATIVE(unicode_lower) {
    return slot_int(g_unichar_tolower(arguments[0].i));
}

NATIVE(unicode_digit) {
    return slot_int(g_unichar_digit_value(arguments[0].i));
}

const struct native TEXT_NATIVES[] = {
    {"java/lang/String", "intern", intern},
    {"oopvm/VM", "mismatch", mismatch},
    {"oopvm/VM", "hashLatin1", hash_latin1},
    {"oopvm/VM", "indexOf", index_of},
    {"oopvm/VM", "indexOfByte", index_of_byte},
    {"oopvm/VM", "putDecimal", put_decimal},
    {"oopvm/VM", "decimal", decimal},
    {"oopvm/VM", "scientific", scientific},
    {"oopvm/VM", "parseDouble", parse_double},
    {"oopvm/VM", "parseFloat", parse_float},
    {"oopvm/VM", "unicodeType", unicode_type},
    {"oopvm/VM", "unicodeUpper", unicode_upper},
    {"oopvm/VM", "unicodeUpperText", unicode_upper_text},
    {"oopvm/VM", "unicodeLower", unicode_lower},
    {"oopvm/VM", "unicodeDigit", unicode_digit},
    {0},
};
