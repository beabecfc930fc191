#include "target/procfs.h"

#include "base/cgroup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *procfs_read(pid_t pid, const char *name, size_t *length) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autoptr(GError) error = NULL;
    char *content = NULL;
    if (g_file_get_contents(path, &content, length, &error))
        return content;
    errno = error->code == G_FILE_ERROR_ACCES || error->code == G_FILE_ERROR_PERM ? EACCES : ESRCH;
    return NULL;
}

char *procfs_status(pid_t pid, const char *key) {
    g_autofree char *status = procfs_read(pid, "status", NULL);
    g_autofree char *label = g_strdup_printf("\n%s:\t", key);
    const char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return NULL;
    line += strlen(label);
    return g_strndup(line, strcspn(line, "\n"));
}

unsigned procfs_thread_count(pid_t pid) {
    g_autofree char *count = procfs_status(pid, "Threads");
    return count ? strtoul(count, NULL, 10) : 0;
}

uint64_t procfs_memory_bytes(pid_t pid) {
    g_autofree char *status = procfs_read(pid, "status", NULL) ?: g_strdup("");
    return 1024 * (kernel_figure(status, "VmRSS:") + kernel_figure(status, "VmSwap:") +
                   kernel_figure(status, "HugetlbPages:"));
}

static GArray *ids_list(const char *path, pid_t except) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t id = (pid_t)strtol(name, NULL, 10);
        if (id > 0 && id != except)
            g_array_append_val(ids, id);
    }
    return ids;
}

GArray *procfs_thread_ids(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    return ids_list(path, 0);
}

static char *thread_file_read(pid_t pid, pid_t id, const char *name) {
    g_autofree char *path = g_strdup_printf("task/%d/%s", id, name);
    return procfs_read(pid, path, NULL) ?: g_strdup("");
}

// The file is "ID (NAME) STATE ...", and the name may hold anything.
ThreadStatus procfs_thread_status(pid_t pid, pid_t id) {
    ThreadStatus status = {0};
    g_autofree char *stat = thread_file_read(pid, id, "stat");
    const char *name = strchr(stat, '(');
    const char *end = name ? g_strrstr(name, ") ") : NULL;
    if (end) {
        g_strlcpy(status.name, name + 1, MIN(sizeof status.name, (size_t)(end - name)));
        status.state = end[2];
    }
    return status;
}

static uint64_t sleeps_count(pid_t pid, pid_t id) {
    g_autofree char *status = thread_file_read(pid, id, "status");
    return kernel_figure(status, "voluntary_ctxt_switches:");
}

// The file "syscall" is "NUMBER ARGUMENT... SP PC", "-1 SP PC", or "running" for as long as a thread is awake.
BlockedThread procfs_blocked_thread(pid_t pid, pid_t id) {
    BlockedThread thread = {id, .system_call = -1, .sleeps = sleeps_count(pid, id), .seen_us = g_get_monotonic_time()};
    g_strlcpy(thread.name, procfs_thread_status(pid, id).name, sizeof thread.name);
    g_autofree char *function = thread_file_read(pid, id, "wchan");
    if (!g_str_equal(function, "0"))
        g_strlcpy(thread.function, function, sizeof thread.function);
    g_autofree char *line = thread_file_read(pid, id, "syscall");
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    guint count = g_strv_length(words);
    thread.is_awake = count == 1;
    if (count >= 3) {
        thread.system_call = strtol(words[0], NULL, 10);
        thread.sp = strtoull(words[count - 2], NULL, 16);
        thread.pc = strtoull(words[count - 1], NULL, 16);
    }
    return thread;
}

bool procfs_is_still_blocked(pid_t pid, const BlockedThread *thread) {
    char state = procfs_thread_status(pid, thread->id).state;
    return (state == 'D' || state == 'I') && sleeps_count(pid, thread->id) == thread->sleeps;
}

Tracer procfs_tracer(pid_t pid) {
    g_autofree char *number = procfs_status(pid, "TracerPid");
    pid_t tracer = number ? (pid_t)strtol(number, NULL, 10) : 0;
    g_autofree char *state = tracer ? NULL : procfs_status(pid, "State");
    g_autofree char *name = tracer ? procfs_read(tracer, "comm", NULL) : NULL;
    if (!name)
        return state && state[0] == 't' ? TRACER_UNSEEN : TRACER_NONE;
    return g_str_equal(name, TRACER_NAME "\n") ? TRACER_OOPSCOPE : TRACER_OTHER;
}

bool procfs_is_stopped(pid_t pid) {
    g_autofree char *state = procfs_status(pid, "State");
    return state && (state[0] == 'T' || (state[0] == 't' && procfs_tracer(pid) >= TRACER_OTHER));
}

char **procfs_arguments(pid_t pid) {
    size_t length = 0;
    g_autofree char *line = procfs_read(pid, "cmdline", &length);
    if (!line || length == 0)
        return NULL;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (size_t at = 0; at < length; at += strlen(line + at) + 1)
        g_strv_builder_add(arguments, line + at);
    return g_strv_builder_end(arguments);
}

// A line is "start-end perms offset device inode   path". sscanf would be a fifth of the time of a whole attach.
static Mapping mapping_parse(char *line, GStringChunk *paths) {
    static const char deleted[] = " (deleted)";
    Mapping mapping = {0};
    mapping.span.start = strtoull(line, &line, 16);
    mapping.span.end = strtoull(line + 1, &line, 16);
    g_strlcpy(mapping.permissions, line + 1, sizeof mapping.permissions);
    mapping.file_offset = strtoull(line + sizeof mapping.permissions, &line, 16);
    for (int skipped = 0; skipped < 2; skipped++) {
        line += strspn(line, " ");
        line += strcspn(line, " ");
    }
    line += strspn(line, " ");
    mapping.deleted = g_str_has_suffix(line, deleted);
    if (mapping.deleted)
        line[strlen(line) - strlen(deleted)] = '\0';
    mapping.path = *line ? g_string_chunk_insert(paths, line) : "";
    return mapping;
}

bool procfs_mappings(pid_t pid, GArray *mappings, GStringChunk *paths) {
    g_autofree char *maps = procfs_read(pid, "maps", NULL);
    if (!maps)
        return false;
    char *rest = NULL;
    for (char *line = strtok_r(maps, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        Mapping mapping = mapping_parse(line, paths);
        g_array_append_val(mappings, mapping);
    }
    return true;
}

GArray *procfs_pids(void) {
    return ids_list("/proc", getpid());
}
