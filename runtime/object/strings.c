#include "object/strings.h"

#include "object/handles.h"

#include <pthread.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *table; // of weak handles, by their strings' text

char *string_to_utf8(oop string, size_t *size) {
    int32_t length = string_length(string);
    GString *text = g_string_sized_new(length);
    for (int32_t i = 0; i < length; i++) {
        gunichar character = string_char_at(string, i);
        if (character >> 10 == 0xd800 >> 10 && i + 1 < length && string_char_at(string, i + 1) >> 10 == 0xdc00 >> 10)
            character = 0x10000 + ((character & 0x3ff) << 10 | (string_char_at(string, ++i) & 0x3ff));
        if (character < 0x80)
            g_string_append_c(text, character);
        else
            g_string_append_unichar(text, g_unichar_validate(character) ? character : '?');
    }
    if (size)
        *size = text->len;
    return g_string_free(text, false);
}

static guint hash_text(const void *handle) {
    oop string = *(const oop *)handle;
    guint hash = 0;
    for (int32_t i = 0, length = string_length(string); i < length; i++)
        hash = 31 * hash + string_char_at(string, i);
    return hash;
}

static gboolean equal_text(const void *handle, const void *other_handle) {
    oop string = *(const oop *)handle, other = *(const oop *)other_handle;
    return string_coder(string) == string_coder(other) && string_length(string) == string_length(other) &&
           !memcmp(array_data(string_value(string)), array_data(string_value(other)),
                   array_length(string_value(string)));
}

oop string_table_add(oop string) {
    pthread_mutex_lock(&table_lock);
    if (!table)
        table = g_hash_table_new(hash_text, equal_text);
    oop *handle = g_hash_table_lookup(table, &string);
    if (!handle && (handle = handle_create(OOPVM_HANDLES_STRINGS, string)))
        g_hash_table_add(table, handle);
    pthread_mutex_unlock(&table_lock);
    return handle ? *handle : NULL;
}

static gboolean release_if_cleared(void *handle, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context) {
    if (*(oop *)handle)
        return false;
    handle_destroy(OOPVM_HANDLES_STRINGS, handle);
    return true;
}

void string_table_sweep(void) {
    if (table)
        g_hash_table_foreach_remove(table, release_if_cleared, NULL);
}

void string_table_destroy(void) {
    g_clear_pointer(&table, g_hash_table_unref);
}
