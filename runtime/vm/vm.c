#include "vm/vm.h"

#include "gc/collector.h"
#include "heap/strings.h"
#include "publish/control.h"
#include "publish/follow.h"
#include "threads/monitor.h"
#include "threads/safepoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct vm_hooks vm_hooks;
static uint64_t start_ns;

G_DEFINE_QUARK(oopvm, vm_error)

bool vm_fail(GError **error, enum vm_error code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(VM_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

void vm_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "oopvm: fatal: %s\n", message);
    abort();
}

static uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t vm_uptime_ns(void) {
    return clock_ns(CLOCK_MONOTONIC) - start_ns;
}

bool vm_create(const char *command_line, const struct vm_hooks *hooks, GError **error) {
    if (segment)
        return vm_fail(error, VM_ERROR_FAILED, "this process already has a runtime");
    start_ns = clock_ns(CLOCK_MONOTONIC);
    if (!flags_finish(error) || !segment_create(error))
        return false;
    vm_hooks = hooks ? *hooks : (struct vm_hooks){0};
    segment->start_time_ns = clock_ns(CLOCK_REALTIME);
    segment->command_line = segment_text(command_line);
    heap_create();
    flags_publish();
    schema_publish();
    if (!gc_create(error) || !control_start(error)) {
        vm_destroy();
        return false;
    }
    segment_announce();
    gc_log_start();
    return true;
}

void vm_destroy(void) {
    control_stop();
    pages_destroy();
    follows_destroy();
    monitors_destroy();
    string_table_destroy();
    handles_destroy();
    klasses_destroy();
    symbols_destroy();
    gc_destroy();
    old_forget_holes();
    segment_destroy();
    flags_reset();
}
