#include "analysis/paths/growth.h"

#include "model/value.h"

static void growth_add(Growth *growth, const Holder *holder, bool with_instances) {
    tally_add(&growth->before, (Tally){with_instances ? holder->tallies[0].instances : 0, holder->tallies[0].bytes});
    tally_add(&growth->after, (Tally){with_instances ? holder->tallies[1].instances : 0, holder->tallies[1].bytes});
}

static int compare_growths(const void *a, const void *b) {
    return (growth_bytes(a) < growth_bytes(b)) - (growth_bytes(a) > growth_bytes(b))
               ?: strcmp(((const Growth *)a)->class_name, ((const Growth *)b)->class_name);
}

static GArray *changes_rank(GArray *growths) {
    guint kept = 0;
    ARRAY_FOREACH (const Growth, growth, growths)
        if (growth_bytes(growth) || growth_instances(growth))
            g_array_index(growths, Growth, kept++) = *growth;
    g_array_sort(g_array_set_size(growths, kept), compare_growths);
    return growths;
}

GArray *growth_by_class(const Holders *holders, Growth *total) {
    GArray *growths = g_array_new(FALSE, FALSE, sizeof(Growth));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    *total = (Growth){0};
    for (uint32_t i = 0; i < holders_count(holders); i++) {
        const Holder *holder = holders_get(holders, i);
        const char *name = g_str_has_prefix(holder->class_name, MIRROR_PREFIX) ? MIRROR_CLASS : holder->class_name;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name)); // its index, plus one
        if (!number) {
            number = g_array_append_vals(growths, &(Growth){.class_name = name}, 1)->len;
            g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(number));
        }
        growth_add(&g_array_index(growths, Growth, number - 1), holder, true);
        growth_add(total, holder, true);
    }
    return changes_rank(growths);
}

GArray *growth_by_holder(const Holders *holders) {
    uint32_t count = holders_count(holders);
    GArray *growths = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Growth)), count);
    g_autofree uint32_t *charged_to = g_new(uint32_t, count); // the changed pattern at or above each, or FROM_ROOT
    for (uint32_t i = 0; i < count; i++) {
        const Holder *holder = holders_get(holders, i);
        uint32_t above = holder->parent == FROM_ROOT ? FROM_ROOT : charged_to[holder->parent];
        charged_to[i] = above == FROM_ROOT && holder->tallies[0].instances != holder->tallies[1].instances ? i : above;
        Growth *growth = &g_array_index(growths, Growth, above == FROM_ROOT ? i : above);
        if (above == FROM_ROOT)
            *growth = (Growth){holder->class_name, .pattern = i,
                               .example = holder->tallies[1].instances ? holder->example : 0};
        growth_add(growth, holder, above == FROM_ROOT);
    }
    return changes_rank(growths);
}
