#include "target/process.h"

#include "target/procfs.h"
#include "target/refusal.h"
#include "target/stopper.h"
#include "target/suspension.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct {
    Target target;
    // /proc/PID/statm, held open: it stays with this very process when its pid is used again.
    int memory_figures;
    int memory; // /proc/PID/mem, or -1 where process_vm_readv works
    Stopper *stopper;
    Suspension suspension; // of a stop without a stopper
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

// Returns the number of bytes before the first that cannot be read. Each remote vector is a whole number of local ones.
static ssize_t transfer_through_file(const Transfer *transfer, int memory) {
    const struct iovec *local = transfer->local;
    ssize_t total = 0;
    for (const struct iovec *remote = transfer->remote; remote < transfer->remote + transfer->remote_count; remote++) {
        size_t bytes = 0;
        do {
            // One call reads a little under 2 GiB at most.
            for (size_t done = 0; done < local->iov_len;) {
                Address from = (Address)remote->iov_base + bytes + done;
                ssize_t got = pread(memory, (char *)local->iov_base + done, local->iov_len - done, (off_t)from);
                if (got <= 0)
                    return total;
                done += got;
                total += got;
            }
            bytes += local++->iov_len;
        } while (bytes < remote->iov_len);
    }
    return total;
}

static size_t process_read(Target *target, const Slice *slices, size_t count) {
    int memory = ((Process *)target)->memory;
    Transfer transfer;
    uint8_t dropped[PAGE_BYTES];
    size_t total = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        transfer.local_count = transfer.remote_count = 0;
        for (size_t i = first; i < MIN(count, first + BATCH); i++)
            transfer_add(&transfer, &slices[i], dropped);
        ssize_t got = memory >= 0 ? transfer_through_file(&transfer, memory)
                                  : process_vm_readv(target->pid, transfer.local, transfer.local_count, transfer.remote,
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

static bool process_is_suspended(Target *target) {
    return suspension_exists(target->pid);
}

static bool process_stop(Target *target, const Stop *stop, GError **error) {
    Process *process = (Process *)target;
    if (!process_check_alive(target, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (stop->suspended)
        suspension_begin(target, &process->suspension, &failure);
    else
        process->stopper = stopper_start(target, stop, &failure);
    if (!failure)
        return true;
    if (process_check_alive(target, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool process_resume(Target *target) {
    Process *process = (Process *)target;
    return process->stopper ? stopper_finish(g_steal_pointer(&process->stopper))
                            : suspension_has_lasted(&process->suspension);
}

static void process_close(Target *target) {
    Process *process = (Process *)target;
    if (process->stopper)
        process_resume(target);
    close(process->memory_figures);
    if (process->memory >= 0)
        close(process->memory);
}

static const TargetOps process_ops = {
    .read = process_read,
    .load_mappings = process_load_mappings,
    .open_mapped_file = process_open_mapped_file,
    .check_alive = process_check_alive,
    .is_suspended = process_is_suspended,
    .stop = process_stop,
    .resume = process_resume,
    .close = process_close,
};

// The kernel checks our rights before it looks at the address.
static bool may_call_process_vm_readv(pid_t pid) {
    char byte;
    return process_vm_readv(pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) == 1 ||
           (errno != EPERM && errno != EACCES && errno != ENOSYS);
}

// Opening the file takes the same rights as the system call, but a seccomp filter cannot tell it from any other file.
static bool reading_prepare(Process *process) {
    if (process->memory >= 0 || may_call_process_vm_readv(process->target.pid))
        return true;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", process->target.pid);
    process->memory = open(path, O_RDONLY | O_CLOEXEC);
    return process->memory >= 0;
}

Target *process_open(pid_t pid, GError **error) {
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    int memory_figures = open(path, O_RDONLY | O_CLOEXEC);
    if (memory_figures < 0)
        return fail_null(error, ERROR_GONE, "there is no process %d", pid);
    Process *process = g_new0(Process, 1);
    g_autoptr(Target) target = &process->target;
    target_init(target, &process_ops, g_strdup_printf("process %d", pid));
    process->memory_figures = memory_figures;
    process->memory = -1;
    target->pid = pid;
    target->running = true;
    reading_prepare(process);
    g_autoptr(GError) failure = NULL;
    if (target_mappings(target, false, &failure) || error_is(failure, ERROR_DENIED))
        return g_steal_pointer(&target);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

bool process_check_readable(Target *target, GError **error) {
    return target->ops != &process_ops || reading_prepare((Process *)target) || refusal_explain(target->pid, error);
}
