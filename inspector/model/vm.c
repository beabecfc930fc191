#include "model/vm.h"

#include "model/klass.h"

Vm *vm_attach(Target *target, const Backend *backend, Progress *progress, GError **error) {
    g_autoptr(Vm) vm = g_malloc0(backend->vm_bytes);
    *vm = (Vm){target, backend, .reader = reader_new(target), .klasses = klass_cache_new(), .progress = progress};
    return backend->open(vm, error) ? g_steal_pointer(&vm) : NULL;
}

void vm_free(Vm *vm) {
    vm->backend->close(vm);
    klass_cache_free(vm->klasses);
    reader_free(vm->reader);
    g_clear_error(&vm->instant.refusal);
    g_free(vm->version);
    g_free(vm->untested);
    g_free(vm);
}

bool vm_require(const Vm *vm, unsigned capabilities, GError **error) {
    static const char *const names[] = {
        "object headers",
        "heap layout",
        "constant pools or bytecode",
        "data structures of the VM",
        "native memory",
        "debugger; only oopvm has one",
    };
    unsigned lacking = capabilities & ~vm->backend->capabilities;
    return !lacking || fail(error, ERROR_UNSUPPORTED, "%s is read as %s, which has no %s", vm->target->name,
                            vm->backend->name, names[__builtin_ctz(lacking)]);
}
