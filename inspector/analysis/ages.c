#include "analysis/ages.h"

#include "analysis/instances.h"

enum { AGES = MAX_AGE + 2 }; // from -1

// Not Tallies, whose halves the compiler would add as one vector: that is far slower to load back.
typedef struct {
    uint64_t instances[AGES], bytes[AGES];
} Row;

typedef struct {
    const Vm *vm;
    GHashTable *klasses;
    GPtrArray *table;
} Count;

// A table is a GPtrArray with a Row, or NULL, for each class and space; few pairs of them occur.
static void *table_new(void *data G_GNUC_UNUSED) {
    return g_ptr_array_new_with_free_func(g_free);
}

static inline Row *table_row(GPtrArray *table, guint index) {
    if (index >= table->len)
        g_ptr_array_set_size(table, (int)index + 1);
    return table->pdata[index] ?: (table->pdata[index] = g_new0(Row, 1));
}

static bool count_wants(const Klass *klass, void *data) {
    const Count *count = data;
    return !count->klasses || g_hash_table_contains(count->klasses, klass);
}

static bool count_visit(void *share, const HeapObject *objects, size_t length, void *data) {
    const Count *count = data;
    for (const HeapObject *object = objects; object < objects + length; object++) {
        Row *row = table_row(share, object->klass->index * SPACE_COUNT + object->space);
        int column = heap_object_age(count->vm, object) + 1;
        row->instances[column]++;
        row->bytes[column] += object->size;
    }
    return true;
}

static bool count_merge(void *share, void *data) {
    const GPtrArray *from = share;
    for (guint i = 0; i < from->len; i++) {
        const Row *row = from->pdata[i];
        Row *sum = row ? table_row(((Count *)data)->table, i) : NULL;
        for (size_t column = 0; sum && column < AGES; column++) {
            sum->instances[column] += row->instances[column];
            sum->bytes[column] += row->bytes[column];
        }
    }
    return true;
}

GArray *ages_count(Vm *vm, const GPtrArray *klasses, SpaceSet spaces, Census *census, GError **error) {
    static const Visitor visitor = {count_wants, table_new, count_visit, count_merge, (GDestroyNotify)g_ptr_array_unref,
                                    NULL};
    g_autoptr(GHashTable) wanted = klass_set_new(klasses);
    g_autoptr(GPtrArray) table = table_new(NULL);
    Count count = {vm, wanted, table};
    if (!heap_walk(vm, &(WalkOptions){spaces, .visitor = &visitor, .data = &count}, census, error))
        return NULL;
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(AgeGroup));
    for (guint i = 0; i < table->len; i++) {
        const Row *row = table->pdata[i];
        for (int age = -1; row && age <= MAX_AGE; age++) {
            AgeGroup group = {klass_by_index(vm, i / SPACE_COUNT),
                              i % SPACE_COUNT,
                              age,
                              {row->instances[age + 1], row->bytes[age + 1]}};
            if (group.tally.instances)
                g_array_append_val(groups, group);
        }
    }
    return groups;
}
