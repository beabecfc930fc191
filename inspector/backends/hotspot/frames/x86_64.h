// What HotSpot does not export of its frames on x86-64.
#pragma once

#include "arch/x86_64.h"
#include "backends/hotspot/frames/internal.h"
#include "backends/hotspot/hotspot.h"

// By its number in instructions; 0 unless that is a general register.
static inline uint64_t register_value(const Registers *all, uint64_t number) {
    static const uint8_t order[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15};
    return number < G_N_ELEMENTS(order) ? all->general[order[number]] : 0;
}

// The fixed part of an interpreter frame, as addresses. A VM keeps some of the pointers as word counts from the frame
// pointer, and all of them in a chunk; here they are resolved.
typedef struct {
    Address caller_sp, method, bytecode;
    Address mirror_slot; // 0 where frames keep none
    Address locals;      // local 0; the others lie below it
    Span monitors;       // the operands lie below these
} InterpreterFrame;

// False unless the words around `fp` can be such a frame, of which `sp` is the lowest address.
bool interpreter_frame_read(const Vm *vm, const StackMemory *memory, Address sp, Address fp, InterpreterFrame *frame);

// The name of a word of the fixed part, by its distance in words below the frame pointer; NULL past the last.
const char *interpreter_word_name(const Vm *vm, unsigned words_below);

// A saved pointer into the stack, which may be a word count from `base`.
Address stack_pointer_resolve(uint64_t saved, Address base);

// A lock record on the stack is a saved header and then the object.
enum { MONITOR_BYTES = 16, MONITOR_OBJECT_OFFSET = 8 };

// A ContinuationEntry (runtime/continuationEntry.hpp) fills the frame of Continuation.enterSpecial.
enum { CONTINUATION_FRAME_BYTES = 80 };

// The next ContinuationEntry further up the stack, or 0.
Address continuation_parent(const StackMemory *memory, Address entry);

// The offset of JavaThread::_cont_entry, which JDK 19 to 24 do not export; ABSENT in older ones.
uint64_t continuation_entry_offset(const Vm *vm);

// True once a collection has narrowed the references in a StackChunk's frames, in place.
bool chunk_is_compressed(Vm *vm, const Oop *chunk);

// The bytes between the stack pointer and the return address, for a thread that runs this compiled method at `pc`.
// `in_body` is set unless it is building its frame, or has taken it down.
uint32_t compiled_frame_depth(Reader *reader, const CodeBlob *blob, Address pc, bool *in_body);

// True if the instruction at `pc` is the one with which a leaf method saves rbp, after it has made its frame.
bool saves_frame_pointer(Reader *reader, Address pc);

// A JavaCallWrapper starts with its thread.
enum { WRAPPER_THREAD_OFFSET = 0 };

// True if a call instruction ends at `pc`.
bool call_precedes(Reader *reader, Address pc);
