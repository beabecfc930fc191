// A thread's frames as JSON, from which the text is written too.
#pragma once

#include "commands/result.h"
#include "vm/stacks/stacks.h"

typedef struct {
    Vm *vm;
    Stacks *stacks;
    Result *result;
    bool monitors, locals, every_frame, addresses; // what to show
    GHashTable *shared;                            // frames that say nothing of their own are made once
} FrameWriter;

GHashTable *shared_frames_new(void);

// A new array. `thread_path` starts the paths of its locals.
json_t *frames_to_json(FrameWriter *writer, const ThreadStack *thread, const char *thread_path);

// A new {address, class}; null for 0.
json_t *object_to_json(Vm *vm, Address address);
