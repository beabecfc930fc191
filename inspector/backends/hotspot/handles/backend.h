// What each kind of VM provides for handles.h.
#pragma once

#include "backends/hotspot/handles/handles.h"

struct HandleBackend {
    bool (*list_shared)(Vm *vm, GArray *tables, GError **error);
    void (*list_thread)(Vm *vm, Address thread, GArray *tables);
    void (*list_stack)(Vm *vm, const ThreadStack *stack, GArray *tables); // optional
    void (*list_thread_slots)(Vm *vm, Address thread, GArray *slots);
    LoaderHandles (*read_loader)(Vm *vm, Address loader_data);
};

void hotspot_list_thread_slots(Vm *vm, Address thread, GArray *slots);
