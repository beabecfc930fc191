#include "screen/flash.h"

#include "render/safe_text.h"

enum { FLASH_US = 1500 * 1000 };

static char *row_name(const Row *row, const char *key) {
    GString *name = g_string_new(NULL);
    cell_append(name, row_cell(row, key), 0);
    return g_string_free(name, FALSE);
}

static gboolean has_ended(void *name G_GNUC_UNUSED, void *until, void *unused G_GNUC_UNUSED) {
    return (int64_t)GPOINTER_TO_SIZE(until) < g_get_monotonic_time();
}

void flash_start(Flashes *flashes, const char *name) {
    flashes->until = flashes->until ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(flashes->until, g_strdup(name), GSIZE_TO_POINTER(g_get_monotonic_time() + FLASH_US));
}

void flashes_compare(Flashes *flashes, Sample *before, Sample *after, const char *key,
                     bool (*differ)(const Row *before, const Row *after)) {
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Row earlier;
    Row later;
    if (flashes->until)
        g_hash_table_foreach_remove(flashes->until, has_ended, NULL);
    for (size_t i = 0; row_load(&earlier, before, i); i++)
        g_hash_table_insert(places, row_name(&earlier, key), GSIZE_TO_POINTER(i + 1));
    for (size_t i = 0; row_load(&later, after, i); i++) {
        g_autofree char *name = row_name(&later, key);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, name));
        if (place && row_load(&earlier, before, place - 1) && differ(&earlier, &later))
            flash_start(flashes, name);
    }
}

bool flash_is_on(const Flashes *flashes, const char *name) {
    return flashes->until && !has_ended(NULL, g_hash_table_lookup(flashes->until, name), NULL);
}

bool row_flashes(const Flashes *flashes, const Row *row, const char *key) {
    g_autofree char *name = row_name(row, key);
    return flash_is_on(flashes, name);
}

void flashes_clear(Flashes *flashes) {
    g_clear_pointer(&flashes->until, g_hash_table_unref);
}
