#include "commands/metadata/selection.h"

#include "analysis/class_match.h"
#include "backends/hotspot/metadata/class_proof.h"
#include "model/loader.h"

int klasses_compare(const void *a, const void *b) {
    const Klass *first = *(const Klass *const *)a;
    const Klass *second = *(const Klass *const *)b;
    return strcmp(first->name, second->name) ?: compare_u64(first->address, second->address);
}

GPtrArray *instance_classes_match(Vm *vm, const char *typed, GError **error) {
    g_autoptr(GPtrArray) klasses = classes_match(vm, typed, error);
    if (!klasses)
        return NULL;
    for (guint i = klasses->len; i-- > 0;)
        if (((const Klass *)klasses->pdata[i])->kind == KLASS_ARRAY)
            g_ptr_array_remove_index_fast(klasses, i);
    if (klasses->len == 0)
        return fail_null(error, ERROR_FAILED, "'%s' names only arrays, which have no pool, code or class file", typed);
    g_ptr_array_sort(klasses, klasses_compare);
    return g_steal_pointer(&klasses);
}

bool classes_read(Call *call, GPtrArray *klasses, void (*read)(Call *call, const Klass *klass, void *data), void *data,
                  GError **error) {
    Vm *vm = call->vm;
    g_autoptr(ClassProof) proof = class_proof_begin(vm, klasses);
    progress_begin(vm->progress, "reading classes", klasses->len);
    for (guint i = 0; i < klasses->len && !reader_has_fault(vm->reader); i++, vm->progress->done++) {
        if (!progress_check(vm->progress, error))
            return false;
        read(call, klasses->pdata[i], data);
    }
    class_proof_check(proof);
    return true;
}

void classes_estimate(Call *call, Cost *cost) {
    enum { LISTED_PER_MS = 500, READ_PER_MS = 2, BYTES_PER_CLASS = 200 * 1000, BYTES_PER_LISTED_CLASS = 512 };
    g_autoptr(GPtrArray) loaded = klasses_loaded(call->vm);
    const char *typed = request_argument(call->request, 0);
    g_autoptr(GPtrArray) matches =
        command_argument_bounds(call->request->command).least ? classes_match_among(loaded, typed, NULL) : NULL;
    guint read = matches ? matches->len : 0;
    cost->pause_ms += (double)loaded->len / LISTED_PER_MS + (double)read / READ_PER_MS;
    cost->memory_bytes = (uint64_t)read * BYTES_PER_CLASS + (uint64_t)loaded->len * BYTES_PER_LISTED_CLASS;
}
