#include "backends/hotspot/metadata/class_proof.h"

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/class_info.h"
#include "backends/hotspot/metadata/offsets.h"
#include "model/loader.h"

enum { POOL_HEADER_BYTES = 96 };

// Everything that a redefinition replaces. The pool's header has its cache and a count of versions, which distinguish a
// pool from an older one whose place it has taken.
typedef struct {
    Address name, pool, methods, inner_classes, annotations;
    uint8_t pool_header[POOL_HEADER_BYTES];
} Fingerprint;

struct ClassProof {
    Vm *vm;
    GPtrArray *klasses;
    Fingerprint *fingerprints; // NULL for a target that is not running
};

void klasses_check_loaded(Vm *vm, const GPtrArray *klasses) {
    if (!vm->target->running)
        return;
    reader_refresh(vm->reader);
    // The VM unloads classes only in pauses, which the stamp shows.
    if (!vm->relocator && vm->instant.stamp.counts_cycle_pauses)
        return;
    g_autoptr(GHashTable) alive = g_hash_table_new(NULL, NULL);
    for (LoaderCursor cursor = {0}; class_ops(vm)->next_loader(vm, &cursor);)
        g_hash_table_add(alive, GSIZE_TO_POINTER(cursor.loader_data));
    POINTERS_FOREACH (const Klass, klass, klasses)
        if (klass->loader_data && !g_hash_table_contains(alive, GSIZE_TO_POINTER(klass->loader_data)))
            reader_fault(vm->reader, "%s was unloaded during the read", klass->name);
}

static Fingerprint fingerprint_read(Vm *vm, const Klass *klass) {
    const MetadataOffsets *at = metadata_offsets(vm);
    Fingerprint print = {.name = read_address(vm->reader, klass->address + hotspot(vm)->at.klass.name)};
    if (!at || klass->kind == KLASS_ARRAY)
        return print;
    ClassInfo info = class_info_read(vm, klass);
    print.pool = info.pool.address;
    print.methods = read_address(vm->reader, klass->address + at->klass.methods);
    print.inner_classes = info.inner_classes;
    print.annotations = info.annotations;
    read_bytes(vm->reader, print.pool, print.pool_header, MIN(hotspot(vm)->at.pool_bytes, POOL_HEADER_BYTES));
    return print;
}

ClassProof *class_proof_begin(Vm *vm, GPtrArray *klasses) {
    ClassProof *proof = g_new(ClassProof, 1);
    *proof = (ClassProof){vm, g_ptr_array_ref(klasses), NULL};
    if (!vm->target->running)
        return proof;
    proof->fingerprints = g_new(Fingerprint, klasses->len);
    reader_refresh(vm->reader);
    for (guint i = 0; i < klasses->len; i++)
        proof->fingerprints[i] = fingerprint_read(vm, klasses->pdata[i]);
    reader_refresh(vm->reader);
    return proof;
}

void class_proof_check(const ClassProof *proof) {
    Vm *vm = proof->vm;
    klasses_check_loaded(vm, proof->klasses);
    for (guint i = 0; proof->fingerprints && i < proof->klasses->len; i++) {
        const Klass *klass = proof->klasses->pdata[i];
        Fingerprint now = fingerprint_read(vm, klass);
        if (memcmp(&now, &proof->fingerprints[i], sizeof now) != 0)
            reader_fault(vm->reader, "%s changed during the read", klass->name);
    }
}

void class_proof_free(ClassProof *proof) {
    g_ptr_array_unref(proof->klasses);
    g_free(proof->fingerprints);
    g_free(proof);
}
