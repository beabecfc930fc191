// The frames of virtual threads: in StackChunks in the heap, and on top of a carrier's while they are mounted.
#include "backends/hotspot/frames/frames.h"
#include "backends/hotspot/frames/virtual.h"
#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/thread_ops.h"
#include "model/chain.h"

enum { SAVED_BYTES = 2 * WORD_BYTES }; // below the top frame: its pc and frame pointer

bool chunk_read(Vm *vm, const Oop *object, Chunk *chunk) {
    if (object->klass->kind != KLASS_STACK_CHUNK)
        return false;
    int64_t size = oop_integer(vm, object, "size", 0);
    int64_t top = oop_integer(vm, object, "sp", 0);
    int64_t bottom = oop_integer(vm, object, "bottom", size - oop_integer(vm, object, "argsize", 0));
    Address stack = object->address + object->klass->fixed_bytes;
    *chunk =
        (Chunk){*object, {stack, stack + size * WORD_BYTES}, stack + top * WORD_BYTES, stack + bottom * WORD_BYTES};
    return top * WORD_BYTES >= SAVED_BYTES && top <= size && bottom >= 0 && bottom <= size;
}

// stackChunkOopDesc::FLAG_HAS_BITMAP (oops/stackChunkOop.hpp), since JDK 19.
bool chunk_is_compressed(Vm *vm, const Oop *chunk) {
    enum { FLAG_HAS_BITMAP = 0x10 };
    return vm->format.oops.compressed && oop_integer(vm, chunk, "flags", 0) & FLAG_HAS_BITMAP;
}

bool chunk_walk_begin(Stacks *stacks, const Chunk *chunk, Address sp, Walk *walk) {
    StackMemory *memory = stacks_own(stacks, g_new(StackMemory, 1));
    Span span = {MAX(sp - SAVED_BYTES, chunk->stack.start), chunk->stack.end};
    *memory = (StackMemory){
        .span = span,
        .bytes = stacks_own(
            stacks, read_array(stacks->vm->reader, span.start, (span.end - span.start) / WORD_BYTES, WORD_BYTES)),
        .chunk = chunk->object,
        .in_chunk = true,
        .compressed = chunk_is_compressed(stacks->vm, &chunk->object),
    };
    *walk = (Walk){stacks, memory, .bottom = chunk->bottom};
    return memory->bytes != NULL;
}

static bool starts_frame(const Walk *walk, Cursor cursor) {
    Frame frame;
    return walk_step(walk, &cursor, false, &frame) != STEP_BAD;
}

// A freeze copies its bottom frame over the two words below the chunk's top frame, and then restores them. Meanwhile
// the pc is in a field of the chunk, and an interpreted frame is known by its fixed part. What a compiled one keeps in
// its frame pointer register is then among the words of the C++ frames.
static Cursor top_find(const Walk *walk, const Chunk *chunk) {
    Cursor saved = walk_return(walk, chunk->top - WORD_BYTES);
    if (starts_frame(walk, saved))
        return saved;
    Cursor cursor = saved;
    cursor.pc = oop_integer(walk->stacks->vm, &chunk->object, "pc", 0);
    const PcInfo *site = pc_info_at(walk->stacks, cursor.pc);
    if (!site || site->blob->kind != BLOB_INTERPRETER)
        return site ? cursor : saved;
    for (cursor.fp = chunk->top; cursor.fp < chunk->bottom; cursor.fp += WORD_BYTES)
        if (walk_is_sound(walk, cursor, false))
            return cursor;
    return saved;
}

void chunk_walk(Stacks *stacks, const Oop *object, GArray *frames) {
    Chunk chunk;
    Walk walk;
    if (chunk_read(stacks->vm, object, &chunk) && chunk.top < chunk.bottom &&
        chunk_walk_begin(stacks, &chunk, chunk.top, &walk))
        walk_frames(&walk, top_find(&walk, &chunk), false, frames);
}

void chunks_walk(Stacks *stacks, const Oop *continuation, GArray *frames) {
    Oop chunk;
    bool more = oop_follow(stacks->vm, continuation, "tail", &chunk);
    for (ChainGuard guard = {0}; more && chain_continues(stacks->vm, &guard, chunk.address);
         more = oop_follow(stacks->vm, &chunk, "parent", &chunk))
        chunk_walk(stacks, &chunk, frames);
}

// The JDK changes the current thread a little after it enters a continuation, and before it leaves it.
static bool mounted_find(Vm *vm, const CapturedThread *carrier, Oop *object) {
    if (!thread_object(vm, carrier->stack.thread, false, object))
        return false;
    if (object->address != carrier->stack.object)
        return true;
    *object = thread_as_declared(vm, object);
    return carrier->continuation && oop_follow(vm, object, "cont", object) &&
           oop_follow(vm, object, "target", object) && oop_follow(vm, object, "val$vthread", object);
}

static Address outermost_continuation(const CapturedThread *carrier) {
    Address entry = carrier->continuation;
    for (Address parent; (parent = continuation_parent(&carrier->memory, entry));)
        entry = parent;
    return span_contains(carrier->memory.span, entry) ? entry : 0;
}

void mounted_split(Stacks *stacks, CapturedThread *carrier) {
    Vm *vm = stacks->vm;
    Oop object;
    Oop continuation;
    const FrameOffsets *at = stacks->offsets;
    if (at->continuation == ABSENT || !mounted_find(vm, carrier, &object) ||
        !g_str_equal(object.klass->name, VIRTUAL_THREAD_CLASS))
        return;
    CapturedThread *mounted = captured_add(stacks);
    identity_read_virtual(stacks, &mounted->stack, &object, &carrier->stack);

    GArray *frames = carrier->stack.frames;
    Address entry = outermost_continuation(carrier);
    guint count = 0;
    while (count < frames->len && (frame_at(frames, count)->in_chunk || frame_at(frames, count)->end <= entry))
        count++;
    g_array_append_vals(mounted->stack.frames, frames->data, count);
    g_array_remove_range(frames, 0, count);
    if (count > 0) {
        mounted->registers = g_steal_pointer(&carrier->registers);
        mounted->runs_java = carrier->runs_java;
    }
    // The rest is still frozen if the frames on the stack return to the stub that thaws more.
    const CodeBlob *boundary = frames->len ? frame_at(frames, 0)->blob : NULL;
    if ((count == 0 || !boundary || boundary->kind == BLOB_BUFFER) && oop_follow(vm, &object, "cont", &continuation))
        chunks_walk(stacks, &continuation, mounted->stack.frames);
    mounted->stack.damaged = reader_has_fault(vm->reader);
}
