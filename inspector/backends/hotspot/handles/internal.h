// What the files of this folder share.
#pragma once

#include "backends/hotspot/handles/handles.h"

// storages.c: the parts of HotSpot's handle storage that it does not export. Each is checked as it is read.

enum { MAX_STORAGES = 32 };

typedef struct {
    unsigned count;
    HandleTable items[MAX_STORAGES];
} Storages;

// Every OopStorage of JDK 10 and later, given the one for JNI globals. False if that is not laid out as expected.
bool storages_find(Vm *vm, Address jni_globals, Storages *storages);

// These fit HandleTable.walk.
void storage_walk(Vm *vm, const HandleTable *table, HandleVisitor *visit, void *data);
void arena_walk(Vm *vm, const HandleTable *table, HandleVisitor *visit, void *data);

// The Arena of a thread's VM handles, given its `_stack_base` field.
Address thread_handle_area(Vm *vm, Address stack_base_field);

// The first block of the local frame that PushLocalFrame has covered, given a block's `_next` field.
Address jni_block_outer_frame(Vm *vm, Address next_field);

// The first block of the JNI locals that a call into Java has set aside, given where its entry frame points to
// the JavaCallWrapper; 0 if there is none.
Address entry_frame_handles(Vm *vm, Address thread, Address wrapper_slot);

// Fills in all but the handles' `walk`; they are laid out as JNIHandleBlocks are.
LoaderHandles loader_data_decode(Vm *vm, Address loader_data);

// vm_slots.c and method_types.c: each appends VmSlots.
void hotspot_list_thread_slots(Vm *vm, Address thread, GArray *slots);
void vm_slots_of_method_types(Vm *vm, GArray *slots);

// archived_strings.c: the Address of each interned string of a CDS archive; none where the VM uses no such strings.
GArray *shared_strings_read(Vm *vm);
