// HotSpot's stacks, for the files that implement them.
#pragma once

#include "backends/hotspot/frames/x86_64.h"

typedef struct {
    uint64_t state, anchor, anchor_sp, anchor_pc, anchor_fp;
    uint64_t in_java, in_java_transition, in_native, in_vm;
    uint64_t call_stub_return, wrapper_words, wrapper_anchor;
    uint64_t continuation, passes_fields;
    Address call_stub_return_pc;
} FrameOffsets;

// One method of those that a compiled frame runs.
typedef struct {
    uint32_t scope, monitors;
    Address method;
    int bci;
} Inlined;

// What is known of one address in the code cache.
typedef struct {
    const CodeBlob *blob;
    uint32_t scope;
    bool exact;                 // the VM describes this very address
    int64_t original_pc_offset; // see code_original_pc_offset
    GArray *inlined;            // innermost first; filled on first use
} Site;

// NULL outside the code cache.
Site *site_at(Stacks *stacks, Address pc);
void site_free(void *site);

typedef struct {
    Stacks *stacks;
    const StackMemory *memory;
    Address continuation; // as in Captured
    Address bottom;       // of a chunk's frames
} Walk;

typedef enum { STEP_BAD, STEP_ON, STEP_LAST } Step;

// Reads the frame at the cursor and moves the cursor to its caller. Unless `anywhere`, compiled code must stand at a
// place that the VM describes.
Step walk_step(const Walk *walk, Cursor *cursor, bool anywhere, Frame *frame);

// The cursor of the frame to which the return address in this slot leads.
Cursor walk_return(const Walk *walk, Address slot);

// True if sound frames follow from the cursor, to the end of the stack or for long enough to rule out chance.
bool walk_holds(const Walk *walk, Cursor cursor, bool anywhere);

// Return addresses of calls that are over linger in slots that a later frame has not written, and may lead to live
// frames. Then this finds a frame on the way that is not calling the one before it. `callee` may be NULL.
bool walk_calls_agree(const Walk *walk, Cursor cursor, const Method *callee);

// True if the decoded frame's bytecode is one of the invoke instructions.
bool frame_is_at_call(Stacks *stacks, const Frame *frame);

// Looks upwards, from `from` and below `limit`, for a return address from which the walk holds. `callee`, which may
// be NULL, is the code that it must have called.
bool walk_search(const Walk *walk, Address from, Address limit, const CodeBlob *callee, Cursor *found);

// Appends the frames from the cursor on. Each stretch that makes no sense becomes one FRAME_UNKNOWN.
void walk_frames(const Walk *walk, Cursor cursor, bool anywhere, GArray *frames);

// The same for a thread that runs Java code, from its registers.
void walk_running(const Walk *walk, const Captured *thread, GArray *frames);

void hotspot_monitors(Stacks *stacks, const Frame *frame, GArray *slots);
void hotspot_slots(Stacks *stacks, const GArray *frames, guint index, GArray *slots);
