// Freeze and thaw (runtime/continuationFreezeThaw.cpp, JDK 19 and later) reach no safepoint while they copy, so the VM
// keeps no record of where the frames are meanwhile:
//
// - A freeze first moves the thread's anchor to the ContinuationEntry (FreezeBase::unwind_frames), then copies, and
//   then sets the chunk's sp and the continuation's tail. The frames stay intact on the stack until it returns.
// - A thaw first makes room on the stack, then raises the chunk's sp, and then copies. The frames stay intact in the
//   chunk, below its sp.
#include "backends/hotspot/frames/continuation.h"

#include "backends/hotspot/frames/chunk.h"
#include "backends/hotspot/thread_ops.h"

#include <string.h>

typedef struct {
    const Walk *walk;
    const Registers *registers;
    Address entry; // the innermost ContinuationEntry
    Cursor here;   // the innermost frame of generated code, which may have called C++
    const CodeBlob *blob;
    bool has_tail;
    Chunk tail;
    GArray *frames;
} Carrier;

static bool is_in_generated_code(const Carrier *carrier) {
    return carrier->here.pc == carrier->registers->pc;
}

// Thread.cont of a carrier is the innermost continuation that it runs.
static bool tail_read(Vm *vm, Address thread, Chunk *tail) {
    Oop object;
    if (!thread_object(vm, thread, true, &object))
        return false;
    object = thread_as_declared(vm, &object);
    return oop_follow(vm, &object, "cont", &object) && oop_follow(vm, &object, "tail", &object) &&
           chunk_read(vm, &object, tail);
}

// The words of the code that does the copying, which may hold a method's result.
static void copier_add(const Carrier *carrier, Address end) {
    const Registers *registers = carrier->registers;
    bool is_stub = is_in_generated_code(carrier);
    Frame frame = frame_new(is_stub ? FRAME_STUB : FRAME_NATIVE, carrier->walk->memory,
                            (Cursor){registers->pc, .sp = registers->sp});
    frame.blob = is_stub ? carrier->blob : NULL;
    frame.approximate = true;
    frame.end = MIN(MAX(end, frame.sp), carrier->entry);
    g_array_append_val(carrier->frames, frame);
}

// Appends the frame of Continuation.enterSpecial and its callers. It has no blob, which says that chunks come between.
static void entry_add(const Carrier *carrier) {
    Frame frame = frame_new(FRAME_STUB, carrier->walk->memory, (Cursor){.sp = carrier->entry});
    frame.approximate = true;
    frame.end = carrier->entry + CONTINUATION_FRAME_BYTES;
    g_array_append_val(carrier->frames, frame);
    walk_frames(carrier->walk, walk_return(carrier->walk, frame.end - WORD_BYTES), false, carrier->frames);
}

static void unknown_add(const Carrier *carrier, const StackMemory *memory, Span span) {
    Frame frame = frame_new(FRAME_UNKNOWN, memory, (Cursor){.sp = span.start});
    frame.end = span.end;
    g_array_append_val(carrier->frames, frame);
}

// For frames that were not found. A trace still takes each of their words for a possible reference.
static void stack_give_up(const Carrier *carrier) {
    unknown_add(carrier, carrier->walk->memory, (Span){MIN(carrier->registers->sp, carrier->entry), carrier->entry});
    entry_add(carrier);
}

static bool is_continuation_method(const Method *method, const char *name) {
    return method && g_str_equal(method->name, name) &&
           g_str_equal(method->holder->name, "jdk.internal.vm.Continuation");
}

// stackChunkOopDesc::FLAG_PREEMPTED (oops/stackChunkOop.hpp), since JDK 24. Only a thaw clears it.
static bool tail_is_preempted(const Carrier *carrier) {
    enum { FLAG_PREEMPTED = 0x40 };
    return carrier->has_tail &&
           oop_integer(carrier->walk->stacks->vm, &carrier->tail.object, "flags", 0) & FLAG_PREEMPTED;
}

// While a virtual thread runs, its chunks hold only callers of Java methods. So a chunk whose top frame yields, or has
// called the VM, holds all that the thread has.
static bool tail_has_all_frames(const Carrier *carrier) {
    Stacks *stacks = carrier->walk->stacks;
    const Chunk *tail = &carrier->tail;
    Walk walk;
    Frame top;
    if (!carrier->has_tail || tail->top >= tail->bottom || !chunk_walk_begin(stacks, tail, tail->top, &walk))
        return false;
    Cursor cursor = walk_return(&walk, tail->top - WORD_BYTES);
    if (walk_step(&walk, &cursor, false, &top) == STEP_BAD)
        return false;
    g_autoptr(GArray) decoded = g_array_new(FALSE, FALSE, sizeof(Frame));
    frames_decode(stacks, g_array_append_val(decoded, top));
    const Frame *innermost = frame_at(decoded, 0);
    return is_continuation_method(frame_method(innermost), "yield0") || !frame_is_at_call(stacks, innermost);
}

static bool freeze_walk(const Carrier *carrier, bool anchor_has_moved) {
    if (carrier->registers->sp >= carrier->entry || tail_is_preempted(carrier) || tail_has_all_frames(carrier)) {
        copier_add(carrier, carrier->here.sp);
        entry_add(carrier);
    } else if (!anchor_has_moved) {
        return false;
    } else if (walk_holds(carrier->walk, carrier->here, true)) {
        copier_add(carrier, carrier->here.sp);
        walk_frames(carrier->walk, carrier->here, true, carrier->frames);
    } else {
        stack_give_up(carrier);
    }
    return true;
}

// What stackChunkOopDesc::max_thawing_size was when the chunk's sp was `sp`: the words from the top frame's unextended
// sp on, and one for aligning each interpreted frame and each compiled callee of one. The frames below the present sp
// are appended to `taken`. 0 unless a sound chain leads from `sp` through the present one.
static uint64_t thawing_words(const Walk *walk, const Chunk *chunk, Address sp, GArray *taken) {
    enum { LAST_SP_WORDS_BELOW_FP = 2 };
    Cursor cursor = walk_return(walk, sp - WORD_BYTES);
    uint64_t words = 0;
    bool reached_top = false;
    FrameKind callee = FRAME_UNKNOWN;
    for (Step step = STEP_ON; step == STEP_ON;) {
        Frame frame;
        reached_top |= cursor.fp_slot + 2UL * WORD_BYTES == chunk->top;
        step = walk_step(walk, &cursor, callee == FRAME_STUB, &frame);
        if (step == STEP_BAD)
            return 0;
        bool is_interpreted = frame.kind == FRAME_INTERPRETED;
        if (callee == FRAME_UNKNOWN) {
            uint64_t last_sp = memory_word(walk->memory, frame.fp - (Address)LAST_SP_WORDS_BELOW_FP * WORD_BYTES);
            words = (chunk->stack.end - (is_interpreted ? stack_pointer_resolve(last_sp, frame.fp) : sp)) / WORD_BYTES;
        }
        words += is_interpreted + (is_interpreted && callee == FRAME_COMPILED);
        if (!reached_top && callee == FRAME_STUB)
            frame.stub = stacks_own(walk->stacks, g_memdup2(frame_at(taken, taken->len - 1), sizeof frame));
        callee = frame.kind;
        if (!reached_top)
            g_array_append_val(taken, frame);
    }
    return reached_top || chunk->top >= chunk->bottom ? words : 0;
}

// The room is what the chunk needed before the thaw, plus four words (thaw_size), rounded up to an even number. No
// frame is as small as four words, so only one earlier sp fits. The search starts with the present one.
static bool taken_frames_find(const Carrier *carrier, const Walk *walk, uint64_t room_words, GArray *taken) {
    enum { LEAST_SPARE_WORDS = 3, MOST_SPARE_WORDS = 6 };
    const Chunk *tail = &carrier->tail;
    for (Address sp = tail->top; sp >= walk->memory->span.start + 2UL * WORD_BYTES; sp -= WORD_BYTES) {
        uint64_t words = sp < tail->bottom ? thawing_words(walk, tail, sp, g_array_set_size(taken, 0)) : 0;
        if (words && words + LEAST_SPARE_WORDS <= room_words && room_words <= words + MOST_SPARE_WORDS)
            return true;
    }
    return false;
}

// For frames that have all arrived on the stack, a few words above this address.
static bool thawed_frames_add(const Carrier *carrier, Address from) {
    enum { MOST_WORDS_BELOW_FRAMES = 12 };
    Cursor top;
    Address limit = MIN(from + (Address)MOST_WORDS_BELOW_FRAMES * WORD_BYTES, carrier->entry);
    if (!walk_search(carrier->walk, from, limit, NULL, &top))
        return false;
    copier_add(carrier, top.sp);
    walk_frames(carrier->walk, top, false, carrier->frames);
    return true;
}

static void copying_walk(const Carrier *carrier, Address room) {
    enum { MOST_LOCALS_BYTES = 256 * WORD_BYTES }; // of a callee, by which an interpreted frame is extended
    const Chunk *tail = &carrier->tail;
    uint64_t room_bytes = carrier->entry - MIN(room, carrier->entry);
    Address lowest = tail->stack.end - MIN(room_bytes + MOST_LOCALS_BYTES, tail->stack.end - tail->stack.start);
    Walk walk;
    bool has_chunk = carrier->has_tail && chunk_walk_begin(carrier->walk->stacks, tail, MIN(lowest, tail->top), &walk);
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Frame));
    if (has_chunk && taken_frames_find(carrier, &walk, room_bytes / WORD_BYTES, taken)) {
        copier_add(carrier, room);
        g_array_append_vals(carrier->frames, taken->data, taken->len);
        entry_add(carrier);
        return;
    }
    // At its very end, a thaw unlinks a chunk that it has emptied and that a collection has seen.
    if ((!has_chunk || tail->top < tail->bottom) && thawed_frames_add(carrier, room))
        return;
    if (has_chunk)
        unknown_add(carrier, walk.memory, (Span){MIN(lowest, tail->top), tail->top});
    stack_give_up(carrier);
}

typedef enum { THAW_PREPARING, THAW_COPYING, THAW_RETURNING } ThawPhase;

// The stubs of StubGenerator::generate_cont_thaw (cpu/x86/stubGenerator_x86_64.cpp) run straight through, so the last
// of these instructions before the pc tells the phase.
static ThawPhase thaw_phase(const Carrier *carrier) {
    enum { LONGEST_PHASE = 160, MARK_BYTES = 3 };
    static const struct {
        uint8_t bytes[MARK_BYTES];
        ThawPhase phase;
    } marks[] = {
        {{0x48, 0x2b, 0xe3}, THAW_COPYING},   // sub rsp, rbx
        {{0x48, 0x8b, 0xe3}, THAW_RETURNING}, // mov rsp, rbx
        {{0x10, 0x5d, 0xc3}, THAW_PREPARING}, // pop rbp; ret: the end of the stub before
        {{0x5a, 0xff, 0xe3}, THAW_PREPARING}, // pop rdx; jmp rbx: the same
    };
    uint8_t code[LONGEST_PHASE];
    size_t length = MIN(sizeof code, carrier->here.pc - carrier->blob->code.start);
    if (!reader_try(carrier->walk->stacks->vm->reader, carrier->here.pc - length, code, length))
        return THAW_PREPARING;
    for (; length >= MARK_BYTES; length--)
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            if (memcmp(code + length - MARK_BYTES, marks[i].bytes, MARK_BYTES) == 0)
                return marks[i].phase;
    return THAW_PREPARING;
}

// The lowest address of the room for the frames. The stub keeps its size in rbx. Below it, the stub for a return saves
// the result in three words, and aligns the call with a fourth.
static Address room_find(const Carrier *carrier) {
    enum { ADD_8_TO_RSP = 0x08c48348, SAVED_RESULT_BYTES = 4 * WORD_BYTES };
    uint32_t next = 0;
    if (is_in_generated_code(carrier))
        return carrier->entry - carrier->registers->general[RBX];
    reader_try(carrier->walk->stacks->vm->reader, carrier->here.pc, &next, sizeof next);
    return carrier->here.sp + (next == ADD_8_TO_RSP ? SAVED_RESULT_BYTES : 0);
}

// The stub for an exception ends by popping the return address into rdx.
static bool has_popped_pc(const Carrier *carrier) {
    return is_in_generated_code(carrier) && site_at(carrier->walk->stacks, carrier->registers->general[RDX]) &&
           memory_word(carrier->walk->memory, carrier->here.sp - WORD_BYTES) == carrier->registers->general[RDX];
}

static void thaw_walk(const Carrier *carrier) {
    ThawPhase phase = thaw_phase(carrier);
    // Once the copy is done the stub keeps the top frame's sp in rbx, until it needs that for an exception's handler.
    Address sp = carrier->registers->general[RBX];
    if (phase == THAW_PREPARING) {
        copier_add(carrier, carrier->entry);
        entry_add(carrier);
    } else if (is_in_generated_code(carrier) && span_contains(carrier->walk->memory->span, sp)) {
        copier_add(carrier, MIN(sp, carrier->here.sp + 4UL * WORD_BYTES));
        walk_frames(carrier->walk, walk_return(carrier->walk, sp - WORD_BYTES), false, carrier->frames);
    } else if (phase == THAW_COPYING) {
        copying_walk(carrier, room_find(carrier));
    } else if (!thawed_frames_add(carrier, carrier->here.sp - (has_popped_pc(carrier) ? WORD_BYTES : 0))) {
        stack_give_up(carrier);
    }
}

// JDK 19 and 20 number their blobs of stubs.
static bool holds_thaw_stubs(const CodeBlob *blob) {
    return blob->kind == BLOB_BUFFER &&
           (strstr(blob->name, "continuation") || g_str_equal(blob->name, "StubRoutines (3)"));
}

bool walk_freeze_or_thaw(const Walk *walk, const Captured *thread, GArray *frames) {
    Stacks *stacks = walk->stacks;
    const Registers *registers = thread->registers;
    if (!registers || !memory_holds(walk->memory, walk->continuation, CONTINUATION_FRAME_BYTES))
        return false;
    // The anchor is written a word at a time.
    const Cursor *anchor = &thread->anchor;
    bool anchor_has_moved = anchor->sp && (anchor->sp == walk->continuation || !walk_holds(walk, *anchor, false));
    if (!anchor_has_moved && (!thread->runs_java || (anchor->sp && !site_at(stacks, registers->pc))))
        return false;
    Carrier carrier = {walk, registers, walk->continuation, native_frames_leave(stacks, walk->memory, registers),
                       .frames = frames};
    const Site *site = site_at(stacks, carrier.here.pc);
    carrier.blob = site ? site->blob : NULL;
    carrier.has_tail = tail_read(stacks->vm, thread->stack.thread, &carrier.tail);
    if (site && holds_thaw_stubs(site->blob)) {
        thaw_walk(&carrier);
        return true;
    }
    bool yields = site && site->blob->kind == BLOB_COMPILED && site->blob->tier == 0 &&
                  is_continuation_method(stacks_method(stacks, site->blob->method), "doYield");
    return (anchor_has_moved || yields || tail_is_preempted(&carrier)) && freeze_walk(&carrier, anchor_has_moved);
}
