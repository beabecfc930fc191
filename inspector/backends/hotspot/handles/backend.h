// What each kind of VM provides for handles.h.
#pragma once

#include "backends/hotspot/handles/handles.h"

typedef struct {
    bool (*list_shared)(Vm *vm, GArray *tables, GError **error);
    void (*list_thread)(Vm *vm, Address thread, GArray *tables);
    void (*list_stack)(Vm *vm, const ThreadStack *stack, GArray *tables); // optional
    void (*list_thread_slots)(Vm *vm, Address thread, GArray *slots);
    LoaderHandles (*read_loader)(Vm *vm, Address loader_data);
} HandleBackend;

void hotspot_list_thread_slots(Vm *vm, Address thread, GArray *slots);

extern const HandleBackend hotspot_handles, oopvm_handles;
