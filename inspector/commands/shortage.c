#include "commands/shortage.h"

#include "base/bulk.h"

#include <unistd.h>

static const char *scratch_suggest(void) {
    static const char *const folders[] = {"/var/tmp", "/tmp", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (access(folders[i], W_OK) == 0 && folder_is_on_disk(folders[i]))
            return folders[i];
    return "DIR";
}

// A snapshot takes little memory, whatever the size of the heap.
static char *elsewhere_suggest(const Inspector *inspector, const Request *request) {
    if (!inspector || !inspector->target->running || g_str_equal(request->command->name, "snapshot") ||
        request->command->wraps_command)
        return g_strdup("run it from outside the container, or where there is more memory");
    Request on_snapshot = *request;
    on_snapshot.target = "heap.snap";
    g_autofree char *there = request_retyped(&on_snapshot, "scratch", NULL);
    return g_strdup_printf("take a snapshot, and run it where there is more memory: oopscope snapshot %d heap.snap; %s",
                           inspector->target->pid, there);
}

bool shortage_explain(const Inspector *inspector, const Request *request, Shortage shortage, GError **failure) {
    bool wants_scratch = error_is(*failure, ERROR_NEEDS_SCRATCH);
    if (error_is(*failure, ERROR_NO_MEMORY) || (!shortage.needed && !wants_scratch))
        return error_is(*failure, ERROR_NO_MEMORY);
    g_autoptr(GError) cause = g_steal_pointer(failure);
    char need[SHORTAGE_TEXT_BYTES];
    shortage_describe(shortage, need);
    if (!request_has(request, "scratch") && (wants_scratch || shortage.in_bulk > shortage.allowed / 4)) {
        g_autofree char *line = request_retyped(request->wrapper ?: request, "scratch", scratch_suggest());
        g_autofree char *own = g_strconcat(need, "; " SCRATCH_ADVICE, NULL);
        g_set_error(failure, OOPSCOPE_ERROR, ERROR_NO_MEMORY, "%s: %s",
                    shortage.needed > shortage.allowed || !cause ? own : cause->message, line);
    } else {
        g_autofree char *remedy = elsewhere_suggest(inspector, request);
        g_set_error(failure, OOPSCOPE_ERROR, ERROR_NO_MEMORY, "%s; %s", need, remedy);
    }
    return true;
}
