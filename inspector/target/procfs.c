#include "target/procfs.h"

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
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0 && pid != getpid())
            g_array_append_val(pids, pid);
    }
    return pids;
}
