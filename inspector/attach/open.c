#include "attach/open.h"

#include "attach/discover.h"
#include "target/process.h"
#include "target/segment.h"
#include "vm/hotspot.h"
#include "vm/oopvm/oopvm.h"

#include <string.h>

Target *target_open_pid(pid_t pid, GError **error) {
    Target *process = process_open(pid, error);
    return process && segment_mapping(process) ? segment_open(process, error) : process;
}

Target *target_open(const char *typed, const char *sysroot G_GNUC_UNUSED, GError **error) {
    pid_t pid = 0;
    if (*typed && strspn(typed, "0123456789") == strlen(typed)) {
        uint64_t number = 0;
        if (!g_ascii_string_to_unsigned(typed, 10, 1, INT32_MAX, &number, NULL)) {
            g_set_error(error, OOPSCOPE_ERROR, ERROR_GONE, "there is no process %s", typed);
            return NULL;
        }
        pid = (pid_t)number;
    } else if (!java_process_match(typed, &pid, error)) {
        return NULL;
    }
    return target_open_pid(pid, error);
}

const char *target_vm_name(Target *target) {
    return segment_mapping(target) ? oopvm_backend.name : jvm_kind(target);
}

Vm *target_attach(Target *target, Progress *progress, GError **error) {
    // What is no JVM is told so whether or not its memory is open to us.
    if (target->pid && jvm_kind(target) == hotspot_backend.name && !process_check_readable(target, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    Vm *vm = vm_attach(target, segment_mapping(target) ? &oopvm_backend : &hotspot_backend, progress, &failure);
    if (!vm && target_check_alive(target, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return vm;
}
