#include "base/cgroup_folders.h"

#include <string.h>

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

char *cgroup_file_read(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}
