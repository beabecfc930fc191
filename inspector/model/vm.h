// An attached VM: its schema and dialect, and what has been read of it.
#pragma once

#include "backends/hotspot/dialect.h"
#include "base/progress.h"
#include "model/instant.h"

typedef struct KlassCache KlassCache;
typedef struct Relocator Relocator;

// What differs between kinds of VM beyond what their schemas say.
typedef struct {
    const char *name; // "HotSpot"
    // Finds the VM in vm->target. What it puts in vm->backend_data is freed with g_free.
    bool (*open)(Vm *vm, GError **error);
    // The address of gHotSpotVMStructs or one of its siblings; 0 if there is none.
    Address (*find_export)(Vm *vm, const char *name);
    // Runs once the dialect is known.
    bool (*prepare)(Vm *vm, GError **error);
    // Reads past every cache; any thread may call it. False if the target cannot be read.
    bool (*read_stamp)(Vm *vm, GcStamp *stamp);
    // Optional: where the object that a reference stands for lies, while the stamp says held_in_collection.
    Address (*locate)(Vm *vm, Address reference);
    // Optional: frees what backend_data points to.
    void (*close)(Vm *vm);
} VmBackend;

struct Vm {
    Target *target; // not owned
    const VmBackend *backend;
    void *backend_data;
    Reader *reader;
    Schema *schema;
    Dialect dialect;
    GArray *flags; // see flags.h
    NameIndex *flags_by_name;
    KlassCache *klasses;
    GHashTable *parts;
    const Relocator *relocator; // NULL unless the collector moves objects while the program runs
    Instant instant;
    Progress *progress;  // not owned
    const char *scratch; // as for bulk_resize, while a command runs; not owned
};

Vm *vm_attach(Target *target, const VmBackend *backend, Progress *progress, GError **error);
void vm_free(Vm *vm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vm, vm_free)

// The offsets that one decoder needs, resolved on first use, so that a VM that lacks one loses that decoder alone.
typedef struct {
    size_t size;
    const Binding *bindings;                            // optional
    bool (*finish)(Vm *vm, void *part, GError **error); // optional: works out the rest, after the bindings
} PartType;

// The part, which lives as long as the VM and holds nothing to free. NULL on error. If the VM lacks something that the
// part needs, the attempt is refused by that name, whatever the caller does with the error.
const void *vm_part(Vm *vm, const PartType *type, GError **error);
// The same, leaving a fault on the reader in place of an error.
const void *vm_part_or_fault(Vm *vm, const PartType *type);
// The same for a caller whose result is whole without the part.
const void *vm_optional_part(Vm *vm, const PartType *type, GError **error);
