// oopvm.h: the runtime, threads, handles, locks and collection.
#include "api/api.h"
#include "base/clock.h"
#include "control/control.h"
#include "gc/gc.h"
#include "threads/lock.h"
#include "threads/safepoint.h"
#include "vm/vm.h"

static _Thread_local char last_error[256];

bool api_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return false;
}

bool api_fail_with(const GError *error) {
    return api_fail("%s%s", error->code == VM_ERROR_OUT_OF_MEMORY ? "OutOfMemoryError: " : "", error->message);
}

bool api_fail_null(void) {
    return api_fail("NullPointerException");
}

const char *oopvm_error(void) {
    return last_error;
}

static bool create_runtime(const char *name, const char *const *options, GError **error) {
    if (segment)
        return vm_fail(error, VM_ERROR_FAILED, "this process already has a runtime");
    bool parsed = true;
    for (; parsed && options && *options; options++)
        parsed = flags_parse(*options, error);
    if (parsed && vm_create(name, NULL, error))
        return true;
    flags_reset();
    return false;
}

oopvm_thread *oopvm_start(const char *name, const char *const *options) {
    g_autoptr(GError) error = NULL;
    if (create_runtime(name, options, &error)) {
        oopvm_thread *thread = oopvm_attach("main");
        if (api_define_core_classes(thread_of(thread), &error))
            return thread;
        oopvm_shutdown(thread);
    }
    api_fail_with(error);
    return NULL;
}

bool oopvm_shutdown(oopvm_thread *thread) {
    if (threads_count() > 1)
        return api_fail("other threads are still attached");
    gc_log_exit();
    oopvm_detach(thread);
    vm_destroy();
    return true;
}

void oopvm_suspend(oopvm_thread *thread) {
    debug_stop(thread_of(thread), OOPVM_STOP_SUSPEND_START, 0);
}

oopvm_thread *oopvm_attach(const char *name) {
    if (!segment) {
        api_fail("the runtime has not been started");
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    struct thread *thread = thread_create(name, NULL, &error);
    if (thread)
        thread_enter(thread);
    else
        api_fail_with(error);
    return (oopvm_thread *)thread;
}

void oopvm_detach(oopvm_thread *thread) {
    thread_destroy(thread_of(thread));
}

void oopvm_poll(oopvm_thread *thread) {
    safepoint_poll(thread_of(thread));
}

void oopvm_enter_safe_region(oopvm_thread *thread) {
    safe_region_enter(thread_of(thread), OOPVM_THREAD_IN_NATIVE);
}

void oopvm_leave_safe_region(oopvm_thread *thread) {
    safe_region_leave(thread_of(thread));
}

static uint64_t to_nanoseconds(uint64_t milliseconds) {
    return MIN(milliseconds, UINT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI;
}

static bool check_lock_status(enum lock_status status) {
    static const char *const errors[] = {[LOCK_NOT_OWNER] = "IllegalMonitorStateException",
                                         [LOCK_INTERRUPTED] = "InterruptedException",
                                         [LOCK_TOO_DEEP] = "StackOverflowError",
                                         [LOCK_NO_MONITOR] = "OutOfMemoryError: Metaspace"};
    return status == LOCK_OK || api_fail("%s", errors[status]);
}

bool oopvm_sleep(oopvm_thread *thread, uint64_t milliseconds) {
    return thread_sleep(thread_of(thread), to_nanoseconds(milliseconds)) || check_lock_status(LOCK_INTERRUPTED);
}

void oopvm_interrupt(oopvm_thread *target) {
    thread_interrupt(thread_of(target));
}

oopvm_handle api_local(struct thread *thread, oop object) {
    // The runtime's own calls need a few handles too.
    enum { RESERVE = 16 * sizeof(oop) };
    if (object && handles_mark(thread) + RESERVE < thread->handles_limit)
        return (oopvm_handle)handle_push(thread, object);
    if (object)
        api_fail("StackOverflowError: too many local handles; close a scope");
    return NULL;
}

oopvm_handle api_born(struct thread *thread, oop object) {
    if (!object)
        api_fail("OutOfMemoryError: %s", thread->out_of_memory);
    return api_local(thread, object);
}

size_t oopvm_open_scope(oopvm_thread *thread) {
    return handles_mark(thread_of(thread));
}

oopvm_handle oopvm_close_scope(oopvm_thread *thread, size_t scope, oopvm_handle keep) {
    oop kept = resolve(keep);
    const struct oopvm_range *handles = &thread_of(thread)->info.handles;
    handles_release(thread_of(thread), CLAMP(scope, handles->start, handles->end));
    return api_local(thread_of(thread), kept);
}

oopvm_handle oopvm_new_local(oopvm_thread *thread, oopvm_handle object) {
    return api_local(thread_of(thread), resolve(object));
}

static oopvm_handle new_handle(enum oopvm_handle_kind kind, oopvm_handle object) {
    if (!resolve(object))
        return NULL;
    oop *handle = handle_create(kind, resolve(object));
    if (!handle)
        api_fail("OutOfMemoryError: Metaspace");
    return (oopvm_handle)handle;
}

oopvm_handle oopvm_new_global(oopvm_handle object) {
    return new_handle(OOPVM_HANDLES_GLOBAL, object);
}

oopvm_handle oopvm_new_weak(oopvm_handle object) {
    return new_handle(OOPVM_HANDLES_WEAK, object);
}

void oopvm_delete_global(oopvm_handle global) {
    if (global)
        handle_destroy(OOPVM_HANDLES_GLOBAL, (oop *)global);
}

void oopvm_delete_weak(oopvm_handle weak) {
    if (weak)
        handle_destroy(OOPVM_HANDLES_WEAK, (oop *)weak);
}

bool oopvm_same(oopvm_handle a, oopvm_handle b) {
    return resolve(a) == resolve(b);
}

uintptr_t oopvm_address_of(oopvm_handle object) {
    return (uintptr_t)resolve(object);
}

int32_t oopvm_hash(oopvm_thread *thread, oopvm_handle object) {
    return resolve(object) ? object_hash(thread_of(thread), resolve(object)) : 0;
}

bool oopvm_lock(oopvm_thread *thread, oopvm_handle object) {
    return resolve(object) ? check_lock_status(lock_enter(thread_of(thread), resolve(object), NULL)) : api_fail_null();
}

bool oopvm_unlock(oopvm_thread *thread, oopvm_handle object) {
    return resolve(object) ? check_lock_status(lock_exit(thread_of(thread), resolve(object))) : api_fail_null();
}

bool oopvm_wait(oopvm_thread *thread, oopvm_handle object, uint64_t milliseconds) {
    if (!resolve(object))
        return api_fail_null();
    return check_lock_status(lock_wait(thread_of(thread), resolve(object), to_nanoseconds(milliseconds)));
}

bool oopvm_notify(oopvm_thread *thread, oopvm_handle object, bool all) {
    return resolve(object) ? check_lock_status(lock_notify(thread_of(thread), resolve(object), all)) : api_fail_null();
}

void oopvm_collect_young(oopvm_thread *thread) {
    gc_collect(thread_of(thread), OOPVM_GC_YOUNG, OOPVM_CAUSE_EXPLICIT);
}

void oopvm_collect_full(oopvm_thread *thread) {
    gc_collect(thread_of(thread), OOPVM_GC_FULL, OOPVM_CAUSE_EXPLICIT);
}

bool oopvm_verify(oopvm_thread *thread) {
    g_autoptr(GError) error = NULL;
    safepoint_begin(thread_of(thread), OOPVM_SAFEPOINT_INSPECTION);
    bool sound = heap_verify(&error);
    safepoint_end(thread_of(thread));
    return sound || api_fail_with(error);
}

struct oopvm_usage oopvm_heap_usage(void) {
    return heap_usage();
}
