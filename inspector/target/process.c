#include "target/process.h"

#include "target/procfs.h"
#include "target/refusal.h"
#include "target/stopper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct {
    Target target;
    // /proc/PID/statm, held open: it stays with this very process when its pid is used again.
    int memory_figures;
    Stopper *stopper;
} Process;

enum { BATCH = 256 };

typedef struct {
    struct iovec local[2 * BATCH], remote[BATCH];
    size_t local_count, remote_count;
} Transfer;

// The kernel's cost is by the remote vector, so near neighbours share one, and what lies between them is dropped. A gap
// of less than a page touches no page that they do not.
static void transfer_add(Transfer *transfer, const Slice *slice, void *dropped) {
    struct iovec *last = transfer->remote_count ? &transfer->remote[transfer->remote_count - 1] : NULL;
    uint64_t gap = last ? slice->address - ((Address)last->iov_base + last->iov_len) : UINT64_MAX;
    if (gap < PAGE_BYTES && last->iov_len && slice->size) {
        if (gap)
            transfer->local[transfer->local_count++] = (struct iovec){dropped, gap};
        last->iov_len += gap + slice->size;
    } else {
        transfer->remote[transfer->remote_count++] = (struct iovec){(void *)slice->address, slice->size};
    }
    transfer->local[transfer->local_count++] = (struct iovec){slice->into, slice->size};
}

static size_t process_read(Target *target, const Slice *slices, size_t count) {
    Transfer transfer;
    uint8_t dropped[PAGE_BYTES];
    size_t total = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        transfer.local_count = transfer.remote_count = 0;
        for (size_t i = first; i < MIN(count, first + BATCH); i++)
            transfer_add(&transfer, &slices[i], dropped);
        ssize_t got = process_vm_readv(target->pid, transfer.local, transfer.local_count, transfer.remote,
                                       transfer.remote_count, 0);
        size_t left = MAX(got, 0);
        for (const struct iovec *part = transfer.local; part < transfer.local + transfer.local_count; part++) {
            total += part->iov_base == dropped ? 0 : MIN(left, part->iov_len);
            if (left < part->iov_len)
                return total;
            left -= part->iov_len;
        }
    }
    return total;
}

// An exiting process gives up its memory, and so reports a size of 0, well before it is a zombie.
static bool process_check_alive(Target *target, GError **error) {
    char size = '0';
    if (pread(((Process *)target)->memory_figures, &size, 1, 0) == 1 && size != '0')
        return true;
    return fail(error, ERROR_GONE, "%s has exited", target->name);
}

static bool process_load_mappings(Target *target, GError **error) {
    if (procfs_mappings(target->pid, target->mappings, target->paths))
        return true;
    return errno == EACCES ? refusal_explain(target->pid, error)
                           : fail(error, ERROR_GONE, "%s has exited", target->name);
}

// Through the process's own root, which may be a container's. A FIFO planted at that path must not block us.
static int process_open_mapped_file(Target *target, const Mapping *mapping, GError **error) {
    g_autofree char *path = mapping->deleted ? g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, target->pid,
                                                               mapping->span.start, mapping->span.end)
                                             : g_strdup_printf("/proc/%d/root%s", target->pid, mapping->path);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        g_set_error(error, OOPSCOPE_ERROR, ERROR_FAILED, "cannot open %s of %s: %s", mapping->path, target->name,
                    g_strerror(errno));
    return file;
}

static bool process_stop(Target *target, unsigned limit_ms, GError **error) {
    Process *process = (Process *)target;
    if (!process_check_alive(target, error))
        return false;
    g_autoptr(GError) failure = NULL;
    process->stopper =
        stopper_start(target->pid, limit_ms, target->threads, &target->stopped_since, target->progress, &failure);
    // The first thread of a process that is killed meanwhile reports neither a stop nor, while we trace the rest, an
    // exit.
    if (failure && process_check_alive(target, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return process->stopper != NULL;
}

static bool process_resume(Target *target) {
    return stopper_finish(g_steal_pointer(&((Process *)target)->stopper));
}

static void process_close(Target *target) {
    Process *process = (Process *)target;
    if (process->stopper)
        process_resume(target);
    close(process->memory_figures);
}

static const TargetOps process_ops = {
    .read = process_read,
    .load_mappings = process_load_mappings,
    .open_mapped_file = process_open_mapped_file,
    .check_alive = process_check_alive,
    .stop = process_stop,
    .resume = process_resume,
    .close = process_close,
};

Target *process_open(pid_t pid, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    int memory_figures = open(path, O_RDONLY | O_CLOEXEC);
    if (memory_figures < 0)
        return fail_null(error, ERROR_GONE, "there is no process %d", pid);
    Process *process = g_new0(Process, 1);
    g_autoptr(Target) target = &process->target;
    target_init(target, &process_ops, g_strdup_printf("process %d", pid));
    process->memory_figures = memory_figures;
    target->pid = pid;
    target->running = true;
    g_autoptr(GError) failure = NULL;
    if (target_mappings(target, false, &failure) || error_is(failure, ERROR_DENIED))
        return g_steal_pointer(&target);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

// The kernel checks our rights before it looks at the address.
bool process_check_readable(Target *target, GError **error) {
    char byte;
    errno = 0;
    if (target_read(target, 0, &byte, 1) || (errno != EPERM && errno != ENOSYS))
        return true;
    return refusal_explain(target->pid, error);
}
