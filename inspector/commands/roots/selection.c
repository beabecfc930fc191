#include "commands/roots/selection.h"

#include "analysis/class_match.h"
#include "model/thread_match.h"
#include "model/threads.h"

bool selection_init(Selection *selection, Call *call, GError **error) {
    *selection = (Selection){call, .thread_names = g_hash_table_new(NULL, NULL)};
    const char *typed = request_text(call->request, "class");
    g_autoptr(GPtrArray) klasses = typed ? classes_match(call->vm, typed, error) : NULL;
    if (typed && !klasses)
        return false;
    selection->klasses = klass_set_new(klasses);
    const char *thread = request_text(call->request, "thread");
    return !thread || (selection->threads = java_threads_match(call->vm, thread, error));
}

void selection_clear(Selection *selection) {
    g_clear_pointer(&selection->klasses, g_hash_table_unref);
    g_clear_pointer(&selection->threads, g_hash_table_unref);
    g_clear_pointer(&selection->thread_names, g_hash_table_unref);
}

Cell selection_thread_cell(Selection *selection, Address thread) {
    const char *known = g_hash_table_lookup(selection->thread_names, GSIZE_TO_POINTER(thread));
    if (known || !thread)
        return cell_static(known);
    g_autofree char *name = thread_name(selection->call->vm, thread);
    Cell cell = cell_text(selection->call->result, name);
    g_hash_table_insert(selection->thread_names, GSIZE_TO_POINTER(thread), (void *)cell.text);
    return cell;
}

bool selection_has_thread(const Selection *selection, Address thread) {
    return !selection->threads || g_hash_table_contains(selection->threads, GSIZE_TO_POINTER(thread));
}

bool selection_has_klass(const Selection *selection, const Klass *klass) {
    return !selection->klasses || g_hash_table_contains(selection->klasses, klass);
}

void handles_estimate(Call *call, Cost *cost) {
    enum { HANDLES_PER_MS = 2000, ROW_BYTES = 250 };
    uint64_t handles = thread_ops(call->vm)->count_handles(call->vm);
    cost->pause_ms = 2 + (double)handles / HANDLES_PER_MS;
    cost->memory_bytes = handles * ROW_BYTES + stacks_memory_estimate(call->vm);
}
