#include "base/cgroup_folders.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// A line is "ID:CONTROLLERS:PATH". Where both versions are mounted, the first has the controller if it names it.
static char *group_path(const char *membership, const char *controller, bool *version_1) {
    g_auto(GStrv) lines = g_strsplit(membership, "\n", 0);
    char *path = NULL;
    *version_1 = false;
    for (char **line = lines; *line && !*version_1; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", 0);
        *version_1 = g_strv_contains((const char *const *)controllers, controller);
        if (*version_1 || !*parts[1]) {
            g_free(path);
            path = g_strdup(parts[2]);
        }
    }
    return path;
}

GStrv cgroup_folders(const char *membership, const char *mounts, const char *controller, bool *version_1) {
    g_autofree char *path = group_path(membership, controller, version_1);
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    if (path && (g_str_has_prefix(path, "/..") || g_str_equal(path, "/")))
        *path = '\0';
    for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *folder = g_build_filename(mounts, *version_1 ? controller : "", path, NULL);
        g_strv_builder_add(folders, folder);
    }
    return g_strv_builder_end(folders);
}

bool cgroup_is_outside(const char *membership) {
    return strstr(membership, ":/..");
}

// A container may have put anything at such a path, such as a FIFO or an endless device.
char *cgroup_file_read(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char text[16 * 1024];
    size_t length = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    for (ssize_t got; file >= 0 && (got = read(file, text + length, sizeof text - length)) > 0;)
        length += got;
    if (file >= 0)
        close(file);
    return g_strndup(text, length);
}
