#include "model/thread_match.h"

#include "base/text.h"

static bool number_matches(const ThreadStack *thread, const char *typed) {
    guint64 number;
    bool is_java_id = typed[0] == '#';
    bool is_hex = g_str_has_prefix(typed, "0x"); // as jstack prints an nid
    if (!g_ascii_string_to_unsigned(typed + is_java_id + (is_hex ? 2 : 0), is_hex ? 16 : 10, 1, INT64_MAX, &number,
                                    NULL))
        return false;
    return is_java_id ? (int64_t)number == thread->id : (int64_t)number == thread->tid && !thread->is_virtual;
}

GPtrArray *threads_match(const GPtrArray *threads, const char *typed, GError **error) {
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    POINTERS_FOREACH (ThreadStack, thread, threads) {
        if (g_str_equal(thread->name, typed))
            g_ptr_array_add(named, thread);
        else if (g_pattern_match_simple(typed, thread->name) || number_matches(thread, typed))
            g_ptr_array_add(others, thread);
    }
    if (named->len > 0 || others->len > 0)
        return named->len > 0 ? g_steal_pointer(&named) : g_steal_pointer(&others);
    Suggestion suggestion = {.typed = typed};
    for (guint i = 0; i < threads->len; i++)
        suggestion_consider(&suggestion, ((ThreadStack *)threads->pdata[i])->name,
                            ((ThreadStack *)threads->pdata[i])->name);
    g_autofree char *hint = suggestion_hint(&suggestion);
    return fail_null(error, ERROR_FAILED, "there is no thread '%s'%s", typed, hint);
}

const ThreadStack *thread_match_one(const GPtrArray *threads, const char *typed, GError **error) {
    g_autoptr(GPtrArray) matches = threads_match(threads, typed, error);
    if (!matches || matches->len == 1)
        return matches ? matches->pdata[0] : NULL;
    return fail_null(error, ERROR_FAILED,
                     "'%s' matches %u threads; choose one by its id, such as #%" PRId64 " or #%" PRId64, typed,
                     matches->len, ((ThreadStack *)matches->pdata[0])->id, ((ThreadStack *)matches->pdata[1])->id);
}

static void candidate_free(void *data) {
    g_free((char *)((ThreadStack *)data)->name);
    g_free(data);
}

static void candidate_add(Vm *vm, GPtrArray *candidates, Address thread, const Oop *object, bool is_virtual) {
    Oop declared = thread_as_declared(vm, object);
    ThreadStack candidate = {.thread = thread,
                             .name = thread_object_name(vm, object),
                             .id = oop_integer(vm, &declared, "tid", 0),
                             .tid = thread_ops(vm)->kernel_id(vm, thread),
                             .is_virtual = is_virtual};
    g_ptr_array_add(candidates, g_memdup2(&candidate, sizeof candidate));
}

GHashTable *java_threads_match(Vm *vm, const char *typed, GError **error) {
    g_autoptr(GArray) threads = threads_list(vm);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(candidate_free);
    for (guint i = 0; i < threads->len; i++) {
        Address thread = g_array_index(threads, Address, i);
        Oop carrier;
        Oop running;
        if (!thread_object(vm, thread, true, &carrier))
            continue;
        candidate_add(vm, candidates, thread, &carrier, false);
        if (thread_object(vm, thread, false, &running) && running.address != carrier.address)
            candidate_add(vm, candidates, thread, &running, true);
    }
    g_autoptr(GPtrArray) matches = threads_match(candidates, typed, error);
    if (!matches && thread_ops(vm)->virtual_klass(vm))
        g_prefix_error(error,
                       "only platform threads and mounted virtual threads have roots and handles, and among them ");
    GHashTable *set = matches ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = 0; matches && i < matches->len; i++)
        g_hash_table_add(set, GSIZE_TO_POINTER(((const ThreadStack *)matches->pdata[i])->thread));
    return set;
}
