// The stacks of a VM's threads: their frames, and what the frames hold. One interface for HotSpot and oopvm.
#pragma once

#include "backends/hotspot/code/code_cache.h"
#include "backends/hotspot/metadata/method.h"
#include "model/value.h"
#include "target/native/symbols.h"

typedef enum {
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED, // shares the memory of the next FRAME_COMPILED
    FRAME_STUB,    // the VM's generated code
    FRAME_ENTRY,   // where the VM or native code called into Java
    FRAME_NATIVE,  // C or C++; only with StackRequest.native
    FRAME_UNKNOWN, // could not be decoded
} FrameKind;

typedef struct StackMemory StackMemory;

typedef struct Frame Frame;

struct Frame {
    FrameKind kind;
    int bci, line;        // -1 where there is none, or it is not known
    bool approximate;     // it was running, away from any point that the VM describes
    bool in_chunk;        // it lies in the heap, in a virtual thread's StackChunk
    const Method *method; // NULL unless it is a Java frame
    const CodeBlob *blob; // NULL outside the code cache
    Address pc, sp, fp;   // 0 where there is none
    Address end;          // its memory reaches from sp up to here

    const char *source; // the file of the method's class; may be NULL

    const StackMemory *memory; // the rest is private
    Address fp_slot;           // where its callee saved the frame pointer register; may be 0
    const Frame *stub;         // the stub that it has called, if any
    union {
        struct {
            uint32_t scope, monitors; // of a compiled frame, in the debug information
        };
        Address bytecode; // of a running interpreter frame, which keeps it in a register
        bool is_return;   // of a native frame: its pc follows a call
        struct {
            uint32_t first_slot, slot_count; // on oopvm
        };
    };
};

typedef enum {
    WAIT_NONE,
    WAIT_ENTER,  // for a monitor
    WAIT_NOTIFY, // in Object.wait, and so without the monitor
    WAIT_PARK,   // with a blocker
    WAIT_CLASS,  // for another thread to initialise a class
} WaitKind;

typedef struct ThreadStack ThreadStack;

// A virtual thread and its carrier each have one.
struct ThreadStack {
    Address thread; // the JavaThread on which it runs; 0 for a virtual thread that is not mounted
    Address object; // its java.lang.Thread; 0 while it attaches
    const char *name;
    int64_t id;           // Thread.getId()
    pid_t tid;            // the kernel's; 0 if it is not known
    const char *state;    // as java.lang.Thread.State: "RUNNABLE", "TIMED_WAITING"...; NULL without a Thread
    const char *activity; // "sleeping", "parking", "in native"...; may be NULL
    bool is_virtual, daemon;
    bool damaged;                         // part of it could not be decoded
    const ThreadStack *carrier, *mounted; // each other
    WaitKind wait;
    Address waits_for;     // the object, or under WAIT_CLASS the mirror
    Address initializer;   // under WAIT_CLASS, that other thread's JavaThread
    Address blocker_owner; // with StackRequest.owners, under WAIT_PARK: the Thread that holds the blocker, if any
    GArray *frames;        // of Frame, innermost first
};

// Good for one attempt, as is all that comes from it. It marks the attempt as holding heap addresses.
typedef struct Stacks Stacks;

Stacks *stacks_new(Vm *vm, GError **error);
void stacks_free(Stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

typedef struct {
    bool native;         // adds the C and C++ frames, and the threads that run no Java
    bool without_locals; // promises that of the frames' values only the monitors will be read
    const GArray
        *unmounted; // optional: the Addresses of virtual threads to add (see backends/hotspot/frames/virtual.h)
    bool owners;    // fills ThreadStack.blocker_owner
} StackRequest;

// Pointers to a ThreadStack for each thread, which the Stacks owns; NULL on error. Call it once. A running target is
// stopped for as long as the copying takes, and all that comes from the frames is of that instant.
const GPtrArray *stacks_capture(Stacks *stacks, const StackRequest *request, GError **error);

// Locals, monitors and references are read from compiled code on demand. Call this after the last of them: it fails
// with ERROR_TORN if the target has freed any of that code, or one of the methods, since the capture.
bool stacks_check(Stacks *stacks, GError **error);

// What a capture's stop would take, in milliseconds, beyond stopping and resuming.
double stacks_estimate_ms(Vm *vm);

// "interpreted", "compiled", "inlined"...
const char *frame_kind_name(FrameKind kind);

// The symbol at a native frame's pc. False if it lies in no library.
bool frame_symbol(Stacks *stacks, const Frame *frame, NativeSymbol *symbol);

// Appends "java.lang.Thread.sleep(Thread.java:509)", or what a frame without a method is.
void frame_append(Stacks *stacks, const Frame *frame, GString *out);

typedef enum {
    HELD_LOCAL,     // `index` is the slot
    HELD_OPERAND,   // `index` counts from the bottom of the operand stack
    HELD_MONITOR,   // the frame has locked it
    HELD_CLASS,     // the class of the running method, which keeps that method loaded
    HELD_TEMPORARY, // the compiler's, or one that is only found by its looks
    HELD_REGISTER,  // by a running thread; `name` is the register's, and there is no slot
} HeldAs;

typedef struct {
    Address object;     // never 0
    Address slot;       // 0 if it is in no memory of the frame
    bool narrow;        // the slot is 4 bytes wide
    bool conservative;  // a word that looks like a reference to an object, and may be none
    const Frame *frame; // NULL for a word outside every frame
    HeldAs role;
    int index;        // -1 where the role has none
    const char *name; // a local's, if its class was compiled with -g; else NULL
} FrameReference;

typedef void FrameReferenceVisitor(const FrameReference *reference, void *data);

// Visits what the thread's frames keep alive, those in chunks too.
void stack_visit_references(Stacks *stacks, const ThreadStack *stack, FrameReferenceVisitor *visit, void *data);

// The same for the frames inside a StackChunk, without its fields. It needs no capture. The Frames last for the call.
void chunk_visit_references(Stacks *stacks, const Oop *chunk, FrameReferenceVisitor *visit, void *data);

// Each of the following takes a frame by its index in ThreadStack.frames.

typedef enum {
    LOCAL_KNOWN,
    LOCAL_OPTIMIZED_OUT,
    LOCAL_NOT_ALLOCATED, // an object that the compiler has replaced by its fields
} LocalState;

typedef struct {
    uint16_t slot;
    const char *name, *descriptor; // NULL where the class does not say, as for the compiler's own variables
    LocalState state;
    Value value;
} Local;

// The Locals that are in scope or still hold something, by slot.
GArray *frame_locals(Stacks *stacks, const ThreadStack *stack, guint index);

// The Address of each object that the frame has locked or waits to lock, innermost first, and 0 for a lock that the
// compiler has left out. NULL if there are none.
GArray *frame_monitors(Stacks *stacks, const ThreadStack *stack, guint index);

// False for a monitor of a running compiled frame whose lock is biased towards the thread. The VM then keeps no record
// of whether it is held, but the frame holds it at the described place before or after its pc.
bool frame_monitor_is_proven(const Stacks *stacks, const Frame *frame, Address object);

// False for the monitor that a frame lists although its thread is still entering it, or has let go of it in
// Object.wait.
static inline bool thread_holds_listed(const ThreadStack *thread, Address monitor) {
    return monitor && (monitor != thread->waits_for || (thread->wait != WAIT_ENTER && thread->wait != WAIT_NOTIFY));
}

typedef struct {
    Address address;
    uint64_t value;     // as it was at the capture
    const Frame *frame; // in whose memory it lies; may be NULL
    const char *note;   // "return address", "local 2 (order)", "monitor"...; may be NULL
    Address object;     // if it is known to refer to one
} StackWord;

// A StackWord for each word of the used part of the stack by address, and then of a virtual thread's chunks.
GArray *stack_words(Stacks *stacks, const ThreadStack *stack);
