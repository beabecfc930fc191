#include "analysis/locks/thread_groups.h"

#include "analysis/locks/lock_table.h"

static void monitor_owners_add(Stacks *stacks, const ThreadStack *thread, GHashTable *awaited, GHashTable *shared) {
    for (guint i = 0; i < thread->frames->len; i++) {
        g_autoptr(GArray) monitors = frame_monitors(stacks, thread, i);
        for (guint k = 0; monitors && k < monitors->len; k++) {
            Address object = g_array_index(monitors, Address, k);
            if (g_hash_table_contains(awaited, GSIZE_TO_POINTER(object)) && thread_holds_listed(thread, object))
                g_hash_table_insert(shared, GSIZE_TO_POINTER(object), (void *)thread);
        }
    }
}

GHashTable *shared_locks_find(Stacks *stacks, const GPtrArray *threads) {
    GHashTable *shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_address = threads_by_address(threads);
    POINTERS_FOREACH (ThreadStack, thread, threads)
        if (thread->wait && !g_hash_table_add(awaited, GSIZE_TO_POINTER(thread->waits_for)))
            g_hash_table_insert(shared, GSIZE_TO_POINTER(thread->waits_for), NULL);
    POINTERS_FOREACH (const ThreadStack, thread, threads) {
        Address owner = thread->blocker_owner ?: thread->initializer;
        if (owner)
            g_hash_table_insert(shared, GSIZE_TO_POINTER(thread->waits_for),
                                g_hash_table_lookup(by_address, GSIZE_TO_POINTER(owner)));
        monitor_owners_add(stacks, thread, awaited, shared);
    }
    return shared;
}

typedef struct {
    Vm *vm;
    Stacks *stacks;
    GHashTable *shared_locks, *owners;
    bool native;
} Grouping;

static void word_append(GString *key, uint64_t word) {
    g_string_append_len(key, (const char *)&word, sizeof word);
}

static void lock_append(const Grouping *grouping, GString *key, Address object) {
    bool is_shared = g_hash_table_contains(grouping->shared_locks, GSIZE_TO_POINTER(object));
    if (object)
        word_append(key, is_shared ? object : (uintptr_t)object_peek(grouping->vm, object).klass);
}

// Neither the tier nor inlining counts. The owner of a shared lock gets a group of its own, since the waiters' rows
// name it.
static GBytes *group_key(const Grouping *grouping, const ThreadStack *thread) {
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s %s %d %d %d ", thread->state ?: "", thread->activity ?: "", thread->is_virtual,
                    thread->daemon, thread->wait);
    word_append(key, g_hash_table_contains(grouping->owners, thread) ? (uintptr_t)thread : 0);
    lock_append(grouping, key, thread->wait ? thread->waits_for : 0);
    for (guint i = 0; i < thread->frames->len; i++) {
        const Frame *frame = &g_array_index(thread->frames, Frame, i);
        if (!frame->method && frame->kind != FRAME_UNKNOWN && !(frame->kind == FRAME_NATIVE && grouping->native))
            continue;
        word_append(key, frame->method ? frame->method->address : frame->pc);
        word_append(key, frame->line);
        g_autoptr(GArray) monitors = frame_monitors(grouping->stacks, thread, i);
        for (guint k = 0; monitors && k < monitors->len; k++)
            lock_append(grouping, key, g_array_index(monitors, Address, k));
    }
    return g_string_free_to_bytes(key);
}

static void owner_add(void *lock G_GNUC_UNUSED, void *owner, void *owners) {
    g_hash_table_add(owners, owner);
}

GPtrArray *threads_merge(Vm *vm, Stacks *stacks, const GPtrArray *threads, GHashTable *shared_locks, bool native) {
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach(shared_locks, owner_add, owners);
    Grouping grouping = {vm, stacks, shared_locks, owners, native};
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < threads->len; i++) {
        g_autoptr(GBytes) key = group_key(&grouping, threads->pdata[i]);
        GPtrArray *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group, threads->pdata[i]);
    }
    return groups;
}
