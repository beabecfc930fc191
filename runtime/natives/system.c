// The process: its streams, clocks, settings, memory and end.
#include "base/clock.h"
#include "gc/gc.h"
#include "natives/table.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

// Bytes pass through a buffer of this size, since the heap may move while a call blocks.
enum { CHUNK_SIZE = 1 << 16 };

_Noreturn void program_exit(int status) {
    static pthread_mutex_t only_once = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&only_once);
    gc_log_exit();
    exit(status);
}

// Whether a failed call is worth repeating. A descriptor that was inherited as non-blocking is waited for.
static bool may_retry(int fd, short event) {
    return errno == EINTR || (errno == EAGAIN && poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) != 0);
}

// Errors are ignored, as PrintStream ignores them.
static void write_all(struct thread *thread, int fd, const char *bytes, size_t size) {
    safe_region_enter(thread, OOPVM_THREAD_IN_NATIVE);
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, bytes + done, size - done);
        if (written < 0 && !may_retry(fd, POLLOUT))
            break;
        done += MAX(written, 0);
    }
    safe_region_leave(thread);
}

NATIVE(write_bytes) {
    char chunk[CHUNK_SIZE];
    for (int32_t done = 0, size = 0; done < arguments[3].i; done += size) {
        size = MIN(arguments[3].i - done, CHUNK_SIZE);
        memcpy(chunk, array_bytes(arguments[1]) + arguments[2].i + done, size);
        write_all(thread, arguments[0].i, chunk, size);
    }
    return NO_VALUE;
}

NATIVE(print_text) {
    size_t size = 0;
    g_autofree char *text = string_to_utf8(arguments[1].object, &size);
    text[size] = '\n'; // in place of the terminator
    write_all(thread, arguments[0].i, text, size + (arguments[2].i != 0));
    return NO_VALUE;
}

NATIVE(read_bytes) {
    char chunk[CHUNK_SIZE];
    int fd = arguments[0].i;
    size_t wanted = MIN(arguments[3].i, CHUNK_SIZE);
    ssize_t size = 0;
    safe_region_enter(thread, OOPVM_THREAD_IN_NATIVE);
    do
        size = read(fd, chunk, wanted);
    while (size < 0 && may_retry(fd, POLLIN));
    safe_region_leave(thread);
    memcpy(array_bytes(arguments[1]) + arguments[2].i, chunk, MAX(size, 0));
    return slot_int(size);
}

static union slot string_or_null(struct thread *thread, const char *text) {
    return slot_object(text ? string_of(thread, text) : NULL);
}

NATIVE(get_property) {
    g_autofree char *name = string_to_utf8(arguments[0].object, NULL);
    return string_or_null(thread, g_hash_table_lookup(program_settings.properties, name));
}

NATIVE(get_variable) {
    g_autofree char *name = string_to_utf8(arguments[0].object, NULL);
    return string_or_null(thread, getenv(name));
}

NATIVE(current_millis) {
    return slot_long(g_get_real_time() / G_TIME_SPAN_MILLISECOND);
}

NATIVE(nano_time) {
    return slot_long(vm_uptime_ns());
}

NATIVE(collect) {
    gc_collect(thread, OOPVM_GC_FULL, OOPVM_CAUSE_EXPLICIT);
    return NO_VALUE;
}

NATIVE(total_memory) {
    return slot_long(heap_usage().capacity);
}

NATIVE(free_memory) {
    struct oopvm_usage usage = heap_usage();
    return slot_long(usage.capacity - usage.used);
}

NATIVE(max_memory) {
    return slot_long(heap_usage().max);
}

NATIVE(count_processors) {
    return slot_int(g_get_num_processors());
}

NATIVE(halt) {
    suspend_before_exit(thread);
    program_exit(arguments[0].i);
}

const struct native SYSTEM_NATIVES[] = {
    {"oopvm/VM", "write", write_bytes},
    {"oopvm/VM", "print", print_text},
    {"oopvm/VM", "read", read_bytes},
    {"oopvm/VM", "property", get_property},
    {"oopvm/VM", "getenv", get_variable},
    {"java/lang/System", "currentTimeMillis", current_millis},
    {"java/lang/System", "nanoTime", nano_time},
    {"java/lang/Runtime", "gc", collect},
    {"java/lang/Runtime", "totalMemory", total_memory},
    {"java/lang/Runtime", "freeMemory", free_memory},
    {"java/lang/Runtime", "maxMemory", max_memory},
    {"java/lang/Runtime", "availableProcessors", count_processors},
    {"java/lang/Runtime", "halt0", halt},
    {0},
};
