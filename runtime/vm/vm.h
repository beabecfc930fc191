// The life of the one runtime in a process, and what it asks of an interpreter.
#pragma once

#include "oopvm_segment.h"
#include "vm/flags.h"

struct thread;

#define VM_ERROR (vm_error_quark())
GQuark vm_error_quark(void);

// All but the last are named after the Java error that an interpreter throws for them.
enum vm_error {
    VM_ERROR_OUT_OF_MEMORY,
    VM_ERROR_LINKAGE,
    VM_ERROR_CLASS_FORMAT,
    VM_ERROR_INCOMPATIBLE,
    VM_ERROR_FAILED
};

// Sets *error and returns false.
bool vm_fail(GError **error, enum vm_error code, const char *format, ...) G_GNUC_PRINTF(3, 4);
// For a broken invariant of the runtime itself.
_Noreturn void vm_abort(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef void frame_visitor(const struct oopvm_frame *frame, void *context);

// Any of these may be NULL.
struct vm_hooks {
    // Describes each Java frame of a thread that stands still, innermost first. It finds the collector's roots, and
    // publishes the frames when the thread blocks or is paused. It may run on any thread, and must not allocate in the
    // heap, poll or enter a safe region. No slot may be a reference in two frames. Oop maps lie in the metaspace.
    void (*walk_frames)(struct thread *thread, frame_visitor *visit, void *context);

    // These three run on a thread of the runtime, while every Java thread stands still.

    // Breaks on entry to each method of that name, or at `line` if `method_name` is empty. `class_name` has slashes,
    // and the class may be loaded later. A hit calls debug_stop with `id`.
    bool (*set_breakpoint)(uint32_t id, const char *class_name, const char *method_name, uint32_t line, GError **error);
    void (*clear_breakpoint)(uint32_t id);
    // Has `thread` call debug_stop once, after one step. OOPVM_STEP_NONE cancels that.
    void (*set_step)(struct thread *thread, enum oopvm_step step);
};

extern struct vm_hooks vm_hooks;

// Maps and publishes the segment as vm_flags say, and opens the control socket. There is no thread or class yet.
bool vm_create(const char *command_line, const struct vm_hooks *hooks, GError **error);
// Every thread must have detached. A process may also just exit: nothing is left behind.
void vm_destroy(void);

enum { NANOS_PER_MILLI = 1000000 };
uint64_t vm_uptime_ns(void);

// Stops the whole program, and returns when it is resumed; a collection may have run by then. A suspension lasts until
// an inspector says resume. A breakpoint or a step whose inspector has gone returns at once.
void debug_stop(struct thread *thread, enum oopvm_stop_reason reason, uint32_t breakpoint);
