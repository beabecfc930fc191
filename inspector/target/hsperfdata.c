#include "target/hsperfdata.h"

#include "target/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// In seconds since the epoch; 0 if unknown.
static time_t start_time_read(pid_t pid) {
    enum { START_TIME_AFTER_NAME = 20 }; // the 22nd field of /proc/PID/stat
    g_autofree char *line = procfs_read(pid, "stat", NULL);
    const char *name_end = line ? strrchr(line, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ?: "", " ", 0);
    struct timespec up;
    if (g_strv_length(fields) <= START_TIME_AFTER_NAME || clock_gettime(CLOCK_BOOTTIME, &up) != 0)
        return 0;
    return time(NULL) - up.tv_sec + strtol(fields[START_TIME_AFTER_NAME], NULL, 10) / sysconf(_SC_CLK_TCK);
}

// A JVM that was killed leaves its file behind, and its pid is used again. So the file must be of the process's user,
// and no older than the process.
static int usual_path_open(pid_t pid) {
    enum { ROUNDING_S = 2 };
    g_autofree char *users = procfs_status(pid, "Uid");
    const char *effective = users ? strchr(users, '\t') : NULL;
    time_t started = start_time_read(pid);
    g_autoptr(GDir) folder = effective && started ? g_dir_open("/tmp", 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, "hsperfdata_"))
            continue;
        g_autofree char *path = g_strdup_printf("/tmp/%s/%d", name, pid);
        int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        struct stat status;
        if (file < 0)
            continue;
        if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == strtoul(effective, NULL, 10) &&
            status.st_mtime >= started - ROUNDING_S)
            return file;
        close(file);
    }
    return -1;
}

// A process that is not dumpable refuses us its root, and mostly its mappings too. Then we look where jstat does.
int hsperfdata_open(Target *target) {
    ARRAY_FOREACH (const Mapping, mapping, target->mappings) {
        // A monitoring tool maps other VMs' files too, but only its own for writing.
        if (!strstr(mapping->path, "/hsperfdata_") || mapping->permissions[1] != 'w')
            continue;
        int file = target_open_mapped_file(target, mapping, NULL);
        return file >= 0 || !target->pid ? file : usual_path_open(target->pid);
    }
    return target->pid && target->mappings->len == 0 ? usual_path_open(target->pid) : -1;
}
