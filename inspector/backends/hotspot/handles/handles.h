// Handles: full-width slots outside the heap through which native code and the VM refer to objects.
#pragma once

#include "backends/hotspot/thread_ops.h"
#include "model/chain.h"

// `object` is 0 for a handle that is allocated but empty, such as a weak one that was cleared.
typedef void HandleVisitor(void *data, Address slot, Address object);

typedef struct HandleTable HandleTable;
struct HandleTable {
    const char *name; // as JDK 17 names it: "JNI Global", "StringTable Weak"; it is never freed
    RootKind kind;    // under ROOT_STRING_TABLE, without the strings that only a CDS archive lists
    bool weak;
    // The owning thread is in the VM's own code, so the table's newest slot may be reserved but not yet written.
    bool thread_in_vm;
    Address address; // of the OopStorage, Arena, hash table or first block
    Address thread;  // the JavaThread that owns it, or 0
    void (*walk)(Vm *vm, const HandleTable *table, HandleVisitor *visit, void *data);
    Address frame_sp; // of the frame that has set these JNI locals aside, or 0 (see OopHolder)
};

// The HandleTables that belong to no thread and no loader. NULL, with ERROR_UNSUPPORTED, if they cannot be found.
GArray *handle_tables_shared(Vm *vm, GError **error);
// The shared tables and every thread's. `stacks` is from stacks_capture; without it, tables that only frames lead to
// are left out.
GArray *handle_tables_all(Vm *vm, const GPtrArray *stacks, GError **error);
// As handle_tables_all. `with_stacks` captures the stacks, with a brief stop, if the VM has JNI locals that only frames
// lead to.
GArray *handle_tables_read(Vm *vm, bool with_stacks, GError **error);

// The shared table of that name, such as "StringTable Weak", which every VM has. ERROR_UNSUPPORTED if there is none.
bool handle_table_find(Vm *vm, const char *name, HandleTable *table, GError **error);

// Visits each allocated slot, in the table's own order. A table that changed shape meanwhile leaves a fault.
static inline void handle_table_visit(Vm *vm, const HandleTable *table, HandleVisitor *visit, void *data) {
    table->walk(vm, table, visit, data);
}

// Reads the object of a visited slot. False for an empty slot, and, without a fault, for one that a thread or a
// collection may be about to write.
bool handle_object_read(Vm *vm, const HandleTable *table, Address address, Oop *object);

// A full-width reference that lies in one of the VM's own structures.
typedef struct {
    const char *name; // "JavaThread::_threadObj"; NULL for one that the VM does not export
    Address slot;
    bool is_lock;   // an entry of the lock stack
    bool is_handle; // it also lies in a shared table
} VmSlot;

// Appends the static variables that hold objects, and the MethodTypes that the VM keeps, up to JDK 15; later they lie
// in an OopStorage. A slot without a name is a conservative guess.
void vm_slots_of_statics(Vm *vm, GArray *slots);

// What a ClassLoaderData holds, and for how long.
typedef struct {
    HandleTable handles;
    Address first_klass;    // of its list, newest first
    Address dependencies;   // the slot of its list of the loaders that it needs, up to JDK 10; else 0
    bool has_mirror_holder; // it has one hidden class, and lives as long as that class's mirror and not its loader
    bool keep_alive;        // the VM keeps it alive whatever refers to it
} LoaderHandles;

// What each kind of VM provides. The list functions append.
struct HandleBackend {
    bool (*list_shared)(Vm *vm, GArray *tables, GError **error);
    void (*list_thread)(Vm *vm, Address thread, GArray *tables); // its JNI locals and its handle area
    // Optional: the JNI locals of native frames that have called back into Java, which only frames lead to.
    void (*list_stack)(Vm *vm, const ThreadStack *stack, GArray *tables);
    void (*list_thread_slots)(Vm *vm, Address thread, GArray *slots); // of VmSlot
    LoaderHandles (*read_loader)(Vm *vm, Address loader_data);
};

static inline const HandleBackend *handle_ops(const Vm *vm) {
    return vm_threads(vm)->handles;
}

// The name of the exported static variable at the address, or NULL.
const char *exported_static_at(const Vm *vm, Address address);
