// Finds the frames of a thread that was stopped in the middle of Java code, where the VM has left no anchor. The code
// at its pc says where the return address should be, and a candidate counts only if a sound chain of frames follows.
#include "backends/hotspot/frames/frames.h"

#include <string.h>

typedef struct {
    const Walk *walk;
    const Registers *registers; // NULL once native frames have been unwound
    Cursor here;
    const CodeBlob *blob;
    GArray *frames;
} Top;

// If the walk holds from `caller`, adds a frame of this kind for what lies before it, and then the rest.
static bool resume_at(const Top *top, FrameKind kind, Cursor caller, bool anywhere) {
    if (caller.sp < top->here.sp || !walk_holds(top->walk, caller, anywhere) ||
        (kind == FRAME_STUB && !walk_calls_agree(top->walk, caller, NULL)))
        return false;
    Frame frame = frame_new(kind, top->walk->memory, top->here);
    frame.blob = top->blob;
    frame.approximate = true;
    frame.fp = 0;
    frame.end = caller.sp;
    g_array_append_val(top->frames, frame);
    walk_frames(top->walk, caller, anywhere, top->frames);
    return true;
}

// For code that has not saved the frame pointer yet, or has restored it.
static Cursor caller_at(const Top *top, Address pc, Address sp) {
    return (Cursor){pc, sp, .fp = top->here.fp};
}

static uint64_t word_at_depth(const Top *top, uint32_t depth) {
    return memory_word(top->walk->memory, top->here.sp + depth);
}

static bool interpreted_is_complete(const Walk *walk, Cursor at) {
    InterpreterFrame fixed;
    return interpreter_frame_read(walk->stacks->vm, walk->memory, at.sp, at.fp, &fixed) &&
           stacks_method(walk->stacks, fixed.method);
}

static bool compiled_resume(const Top *top) {
    Stacks *stacks = top->walk->stacks;
    bool in_body;
    uint32_t depth = compiled_frame_depth(stacks->vm->reader, top->blob, top->here.pc, &in_body);
    Address slot = top->here.sp + depth;
    Cursor caller = depth ? walk_return(top->walk, slot) : caller_at(top, word_at_depth(top, 0), slot + WORD_BYTES);
    enum { LONGEST_PROLOGUE = 16 };
    if (top->here.pc - top->blob->entry < LONGEST_PROLOGUE && saves_frame_pointer(stacks->vm->reader, top->here.pc))
        caller = caller_at(top, caller.pc, caller.sp);
    guint index = top->frames->len;
    bool found = resume_at(top, top->blob->frame_bytes && top->here.pc < top->blob->stubs ? FRAME_COMPILED : FRAME_STUB,
                           caller, false);
    // It is on its way out to a handler, or has pushed registers around a call that needs no frame.
    enum { MAX_PUSHED_BYTES = 4096 };
    if (!found && in_body &&
        resume_at(top, FRAME_COMPILED, caller_at(top, word_at_depth(top, 0), top->here.sp + WORD_BYTES), false))
        return true;
    if (!found && walk_search(top->walk, slot, slot + MAX_PUSHED_BYTES, top->blob, &caller))
        found = resume_at(top, FRAME_COMPILED, caller, false);
    if (found && in_body)
        frame_at(top->frames, index)->scope = site_at(stacks, top->here.pc)->scope;
    return found;
}

// The interpreter keeps the bytecode pointer in r13 and the locals pointer in r14. If both fit the frame to which rbp
// points, that frame is the one that runs; otherwise it may be any older one.
static bool interpreted_resume(const Top *top, bool only_if_current) {
    Stacks *stacks = top->walk->stacks;
    InterpreterFrame fixed;
    if (!interpreter_frame_read(stacks->vm, top->walk->memory, top->here.sp, top->here.fp, &fixed))
        return false;
    const Method *method = stacks_method(stacks, fixed.method);
    const Registers *registers = top->registers;
    bool current = method && registers && registers->general[R14] == fixed.locals &&
                   (method->access & ACCESS_NATIVE ? registers->general[R13] == fixed.bytecode
                                                   : registers->general[R13] - method->code < method->code_size);
    Cursor cursor = top->here;
    cursor.pc = top->blob && top->blob->kind == BLOB_INTERPRETER ? cursor.pc : code_interpreter_start(stacks->code);
    if ((only_if_current && registers && !current) || !walk_holds(top->walk, cursor, false))
        return false;
    guint index = top->frames->len;
    walk_frames(top->walk, cursor, false, top->frames);
    frame_at(top->frames, index)->approximate = true;
    frame_at(top->frames, index)->bytecode = current ? registers->general[R13] : 0;
    return true;
}

// Between two frames, the interpreter and the adapters keep the caller's sp in r13 on the way in and in rbx on the way
// out. The return address is then on top of the stack, in rax or in r13.
static bool transition_resume(const Top *top) {
    const Registers *registers = top->registers;
    if (!registers)
        return false;
    Cursor here = top->here;
    bool linked = here.fp >= here.sp && here.fp - here.sp < 10UL * WORD_BYTES && top->blob->kind == BLOB_INTERPRETER;
    Cursor half_built = walk_return(top->walk, here.fp + WORD_BYTES);
    half_built.sp = here.fp > here.sp ? memory_word(top->walk->memory, here.fp - WORD_BYTES) : registers->general[R13];
    const Address pcs[] = {word_at_depth(top, 0), registers->general[R13], registers->general[RAX],
                           word_at_depth(top, 0) == here.fp ? word_at_depth(top, WORD_BYTES) : 0};
    const Address sps[] = {registers->general[R13], registers->general[RBX]};
    if (linked && !interpreted_is_complete(top->walk, here) && resume_at(top, FRAME_STUB, half_built, false))
        return true;
    for (size_t s = 0; s < G_N_ELEMENTS(sps); s++)
        for (size_t p = 0; p < G_N_ELEMENTS(pcs); p++)
            if (resume_at(top, FRAME_STUB, caller_at(top, pcs[p], sps[s]), false))
                return true;
    return false;
}

// A call that cannot reach a safepoint returns to a place that the VM does not describe.
static bool call_resume(const Top *top, Cursor caller) {
    const Site *site = site_at(top->walk->stacks, caller.pc);
    return site && resume_at(top, FRAME_STUB, caller, call_precedes(top->walk->stacks->vm->reader, caller.pc));
}

// Dispatch stubs and adapters have no frame, and routines link theirs through rbp.
static bool stub_resume(const Top *top) {
    enum { MAX_NESTED_STUBS = 3 };
    const Walk *walk = top->walk;
    Cursor here = top->here;
    // An adapter that has made room for arguments has a copy of the return address on top, and the caller's sp in r13.
    enum { MAX_ARGUMENT_BYTES = 257 * WORD_BYTES };
    bool is_adapter = strstr(top->blob->name, "dapter") && top->registers;
    if (is_adapter && top->registers->general[R13] - here.sp <= MAX_ARGUMENT_BYTES &&
        resume_at(top, FRAME_STUB, caller_at(top, word_at_depth(top, 0), top->registers->general[R13]), false))
        return true;
    if (call_resume(top, caller_at(top, word_at_depth(top, 0), here.sp + WORD_BYTES)) ||
        (word_at_depth(top, 0) == here.fp && call_resume(top, walk_return(walk, here.sp + WORD_BYTES))))
        return true;
    if (is_adapter)
        return resume_at(top, FRAME_STUB, caller_at(top, top->registers->general[RAX], here.sp), false) ||
               transition_resume(top);
    if (top->blob->frame_bytes && call_resume(top, walk_return(walk, here.sp + top->blob->frame_bytes - WORD_BYTES)))
        return true;
    for (int i = 0; i < MAX_NESTED_STUBS && !interpreted_is_complete(walk, here); i++) {
        here = walk_return(walk, here.fp + WORD_BYTES);
        if (call_resume(top, here))
            return true;
    }
    return false;
}

// Leaf calls into the VM or the C library, and signal handlers, are unwound as far as the code cache.
static void native_leave(Top *top) {
    Frame frame = frame_new(FRAME_NATIVE, top->walk->memory, top->here);
    top->here = native_frames_leave(top->walk->stacks, top->walk->memory, top->registers);
    frame.approximate = true;
    frame.end = top->here.sp;
    g_array_append_val(top->frames, frame);
    top->registers = NULL;
}

static bool top_resume(const Top *top) {
    switch (top->blob->kind) {
    case BLOB_COMPILED:
        return compiled_resume(top);
    case BLOB_INTERPRETER:
        return interpreted_resume(top, true) || transition_resume(top) || interpreted_resume(top, false);
    default:
        return stub_resume(top);
    }
}

void walk_running(const Walk *walk, const Captured *thread, GArray *frames) {
    const Registers *registers = thread->registers;
    Top top = {walk, registers, {registers->pc, registers->sp, .fp = registers->fp}, .frames = frames};
    const Site *site = site_at(walk->stacks, top.here.pc);
    top.blob = site ? site->blob : NULL;
    if (thread->anchor.sp && resume_at(&top, site ? FRAME_STUB : FRAME_NATIVE, thread->anchor, false))
        return;
    if (!site) {
        native_leave(&top);
        site = site_at(walk->stacks, top.here.pc);
        top.blob = site ? site->blob : NULL;
    }
    if (site && top_resume(&top))
        return;

    // Whatever return address comes first, as long as that is below the nearest interpreter frame.
    Address limit = interpreted_is_complete(walk, top.here) ? top.here.fp : walk->memory->span.end;
    Cursor caller;
    if (walk_search(walk, top.here.sp, limit, top.blob, &caller) ? resume_at(&top, FRAME_UNKNOWN, caller, false)
                                                                 : interpreted_resume(&top, false))
        return;
    Frame unknown = frame_new(FRAME_UNKNOWN, walk->memory, top.here);
    unknown.approximate = true;
    unknown.end = MAX(walk->memory->span.end, unknown.sp);
    g_array_append_val(frames, unknown);
}
