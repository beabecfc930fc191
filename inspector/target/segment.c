#include "target/segment.h"

#include "target/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMFD_PATH "/memfd:" OOPVM_SEGMENT_NAME

typedef struct {
    Target target;
    Target *process;
    int file;
    const struct oopvm_segment *header; // the start of our mapping
    Span span;                          // in the runtime's addresses
    OopvmSocket *pause;                 // the connection that holds a stop
    OopvmSocket *control;
} Segment;

const Mapping *segment_mapping(const Target *target) {
    return target_find_module(target, MEMFD_PATH + 1);
}

static const uint8_t *segment_view(Target *target, Address address, size_t size) {
    const Segment *segment = (Segment *)target;
    bool inside = span_contains(segment->span, address) && size <= segment->span.end - address;
    return inside ? (const uint8_t *)segment->header + (address - segment->span.start) : NULL;
}

static size_t segment_read(Target *target, const Slice *slices, size_t count) {
    Segment *segment = (Segment *)target;
    size_t total = 0;
    for (const Slice *slice = slices; slice < slices + count; slice++) {
        const uint8_t *bytes = segment_view(target, slice->address, 1);
        size_t size = bytes ? MIN(slice->size, segment->span.end - slice->address) : 0;
        if (bytes)
            memcpy(slice->into, bytes, size);
        total += size;
        if (size < slice->size)
            break;
    }
    return total;
}

static bool segment_check_alive(Target *target, GError **error G_GNUC_UNUSED) {
    if (!target->exited && !target_check_alive(((Segment *)target)->process, NULL)) {
        target->exited = true;
        target->running = false;
    }
    return true;
}

// Once the runtime has gone, the segment is all that is left of it.
static bool segment_load_mappings(Target *target, GError **error G_GNUC_UNUSED) {
    segment_check_alive(target, NULL);
    if (target->exited || !procfs_mappings(target->pid, target->mappings, target->paths))
        g_array_append_vals(target->mappings, &(Mapping){((Segment *)target)->span, 0, "rw-s", true, MEMFD_PATH}, 1);
    return true;
}

static int segment_open_mapped_file(Target *target, const Mapping *mapping, GError **error) {
    if (g_str_equal(mapping->path, MEMFD_PATH))
        return fcntl(((Segment *)target)->file, F_DUPFD_CLOEXEC, 0);
    return target_open_mapped_file(((Segment *)target)->process, mapping, error);
}

// The runtime ends the pause when the connection closes, and closes it itself at the limit.
static bool segment_stop(Target *target, const Stop *stop, GError **error) {
    unsigned limit_ms = stop->limit_ms;
    Segment *segment = (Segment *)target;
    g_autoptr(OopvmSocket) pause = oopvm_socket_connect(target->pid, segment->header, error);
    target->stopped_since = pause ? g_get_monotonic_time() : 0;
    struct oopvm_request request = {OOPVM_REQUEST_PAUSE, .argument = limit_ms};
    if (!pause || !oopvm_socket_ask(pause, request, (OopvmPatience){.limit_ms = limit_ms}, NULL, error))
        return false;
    segment->pause = g_steal_pointer(&pause);
    return true;
}

static bool segment_resume(Target *target) {
    g_autoptr(OopvmSocket) pause = g_steal_pointer(&((Segment *)target)->pause);
    return oopvm_socket_is_open(pause);
}

static void segment_close(Target *target) {
    Segment *segment = (Segment *)target;
    g_clear_pointer(&segment->pause, oopvm_socket_close);
    g_clear_pointer(&segment->control, oopvm_socket_close);
    munmap((void *)segment->header, segment->span.end - segment->span.start);
    close(segment->file);
    target_close(segment->process);
}

static const TargetOps segment_ops = {
    .read = segment_read,
    .view = segment_view,
    .load_mappings = segment_load_mappings,
    .open_mapped_file = segment_open_mapped_file,
    .check_alive = segment_check_alive,
    .stop = segment_stop,
    .resume = segment_resume,
    .close = segment_close,
};

const struct oopvm_segment *segment_header(const Target *target) {
    return target->ops == &segment_ops ? ((const Segment *)target)->header : NULL;
}

OopvmSocket *segment_control(Target *target, GError **error) {
    Segment *segment = (Segment *)target;
    return segment->control ?: (segment->control = oopvm_socket_connect(target->pid, segment->header, error));
}

bool segment_header_check(const struct oopvm_segment *header, const char *target_name, GError **error) {
    if (!header->magic[0])
        return fail(error, ERROR_STARTING, "oopvm in %s is still starting; try again in a moment", target_name);
    if (memcmp(header->magic, OOPVM_SEGMENT_MAGIC, sizeof header->magic) != 0)
        return fail(error, ERROR_UNSUPPORTED, "the shared memory of %s is not an oopvm segment", target_name);
    return header->version == OOPVM_SEGMENT_VERSION || fail(error, ERROR_UNSUPPORTED,
                                                            "%s publishes segment format %u, and this oopscope reads "
                                                            "format %d; use the oopscope of that oopvm's release",
                                                            target_name, header->version, OOPVM_SEGMENT_VERSION);
}

static int memfd_open(const Target *process, GError **error) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", process->pid);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *link = g_file_read_link(path, NULL);
        int file = g_strcmp0(link, MEMFD_PATH " (deleted)") == 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        if (file >= 0)
            return file;
    }
    g_set_error(error, OOPSCOPE_ERROR, ERROR_DENIED,
                "cannot open the segment of %s; run oopscope as its user, or as root", process->name);
    return -1;
}

// Only a file that cannot shrink is safe to map: reading past its end would be fatal.
static bool memfd_map(Segment *segment, int file, GError **error) {
    const char *name = segment->process->name;
    struct oopvm_segment header = {0};
    struct stat status;
    if (pread(file, &header, sizeof header, 0) < 0 || fstat(file, &status) != 0)
        return fail(error, ERROR_FAILED, "cannot read the segment of %s: %s", name, g_strerror(errno));
    if (!segment_header_check(&header, name, error))
        return false;
    int seals = fcntl(file, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || header.size != (uint64_t)status.st_size ||
        header.size < sizeof header || header.base + header.size < header.base)
        return fail(error, ERROR_UNSUPPORTED, "the segment of %s is not sealed at the size that it states", name);
    void *mapped = mmap(NULL, header.size, PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        return fail(error, ERROR_FAILED, "cannot map the segment of %s: %s", name, g_strerror(errno));
    segment->header = mapped;
    segment->span = (Span){header.base, header.base + header.size};
    return true;
}

Target *segment_open(Target *process, GError **error) {
    g_autofree Segment *segment = g_new0(Segment, 1);
    segment->process = process;
    segment->file = memfd_open(process, error);
    if (segment->file < 0 || !memfd_map(segment, segment->file, error)) {
        if (segment->file >= 0)
            close(segment->file);
        target_close(process);
        return NULL;
    }
    Target *target = &((Segment *)g_steal_pointer(&segment))->target;
    target_init(target, &segment_ops, g_strdup(process->name));
    target->pid = process->pid;
    target->running = true;
    target_mappings(target, false, NULL);
    return target;
}
