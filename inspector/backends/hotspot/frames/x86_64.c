#include "backends/hotspot/frames/x86_64.h"
#include "backends/hotspot/hotspot.h"

#include <string.h>

const char *interpreter_word_name(const Vm *vm, unsigned words_below) {
    static const char *const names[] = {
        "saved frame pointer", "caller's sp",         "last sp",        "method",           "class",
        "method data",         "constant pool cache", "locals pointer", "bytecode pointer", "monitors pointer"};
    enum { MIRROR = 4 };
    unsigned index = words_below + (words_below >= MIRROR && !jdk_trait(vm, TRAIT_FRAME_HOLDS_MIRROR));
    return index < G_N_ELEMENTS(names) ? names[index] : NULL;
}

Address stack_pointer_resolve(uint64_t saved, Address base) {
    enum { MAX_WORDS = 1 << 18 }; // no stack lies that low, and no frame is that large
    return saved + MAX_WORDS < 2 * MAX_WORDS ? base + saved * WORD_BYTES : saved;
}

bool interpreter_frame_read(const Vm *vm, const StackMemory *memory, Address sp, Address fp, InterpreterFrame *frame) {
    const Address word = WORD_BYTES;
    Address last = fp - (jdk_trait(vm, TRAIT_FRAME_HOLDS_MIRROR) ? 9 : 8) * word;
    if (fp % word != 0 || last < sp || !memory_holds(memory, last, fp + 2 * word - last))
        return false;
    *frame = (InterpreterFrame){
        .caller_sp = stack_pointer_resolve(memory_word(memory, fp - word), fp),
        .method = memory_word(memory, fp - 3 * word),
        .mirror_slot = jdk_trait(vm, TRAIT_FRAME_HOLDS_MIRROR) ? fp - 4 * word : 0,
        .locals = stack_pointer_resolve(memory_word(memory, last + 2 * word), fp),
        .bytecode = memory_word(memory, last + word),
        .monitors = {stack_pointer_resolve(memory_word(memory, last), fp), last},
    };
    return frame->monitors.start <= last && frame->monitors.start >= memory->span.start &&
           (last - frame->monitors.start) % MONITOR_BYTES == 0 && frame->locals > fp &&
           frame->locals < memory->span.end;
}

// A walk takes the pointer only if it leads into the thread's own stack.
uint64_t continuation_entry_offset(const Vm *vm) {
    enum { AFTER_NEIGHBOUR = 32 };
    uint64_t neighbour = schema_lookup(hotspot(vm)->schema, "JavaThread::_is_method_handle_return");
    bool has_continuations = schema_field(hotspot(vm)->schema, "JavaThread::_vthread") && neighbour != ABSENT;
    return has_continuations ? neighbour + AFTER_NEIGHBOUR : ABSENT;
}

// ContinuationEntry::_parent follows an empty ContinuationEntryPD, whose word is never written.
Address continuation_parent(const StackMemory *memory, Address entry) {
    Address parent = memory_word(memory, entry + WORD_BYTES);
    return parent > entry ? parent : 0;
}

bool chunk_is_compressed(Vm *vm, const Oop *chunk) {
    enum { HAS_BITMAP = 0x10 };
    return vm->format.oops.compressed && oop_integer(vm, chunk, "flags", 0) & HAS_BITMAP;
}

enum { PUSH_RBP = 0x55, POP_RBP = 0x5d, RET = 0xc3, REX_W = 0x48, SAVED_WORDS_BYTES = 2 * WORD_BYTES };

// The operand of `sub rsp, N`, or -1.
static int64_t stack_growth(const uint8_t *code) {
    enum { WITH_BYTE = 0x83, WITH_INT = 0x81, SUB_RSP = 0xec };
    if (code[0] != REX_W || code[2] != SUB_RSP)
        return -1;
    return code[1] == WITH_BYTE ? code[3] : code[1] == WITH_INT ? (int64_t)load_u32(code + 3) : -1;
}

// A prologue probes the stack, pushes rbp, may copy rsp to it, and subtracts from rsp. A leaf only subtracts.
static int64_t prologue_depth(Reader *reader, const CodeBlob *blob, Address pc) {
    enum { LONGEST = 128, SUB_BYTES = 7, MOV_BYTES = 3 };
    uint8_t code[LONGEST + SUB_BYTES];
    if (pc == blob->entry || (pc < blob->entry && blob->osr_bci < 0))
        return 0;
    if (pc - blob->entry >= LONGEST || !reader_try(reader, blob->entry, code, sizeof code))
        return -1;
    size_t done = pc - blob->entry;
    for (size_t at = 0; at < LONGEST; at++) {
        int64_t growth = stack_growth(code + at);
        if (growth == (int64_t)blob->frame_bytes - WORD_BYTES)
            return done <= at ? 0 : -1;
        if (growth != (int64_t)blob->frame_bytes - SAVED_WORDS_BYTES || at == 0)
            continue;
        size_t pushed_from = at > MOV_BYTES && code[at - 1] != PUSH_RBP ? at - MOV_BYTES : at;
        return done < pushed_from ? 0 : done <= at ? WORD_BYTES : -1;
    }
    return -1;
}

// The length of an instruction that stands between `pop rbp` and `ret`, to poll for a safepoint; else 0.
static size_t poll_length(const uint8_t *code) {
    static const struct {
        uint8_t length, matched, bytes[3];
    } forms[] = {
        {6, 2, {0x85, 0x05}},       // test [rip+N], eax
        {10, 2, {0x49, 0xba}},      // mov r10, N
        {7, 3, {0x4d, 0x8b, 0x97}}, // mov r10, [r15+N]
        {4, 3, {0x4d, 0x8b, 0x57}}, // the same, near
        {3, 3, {0x41, 0x85, 0x02}}, // test [r10], eax
        {7, 3, {0x49, 0x3b, 0xa7}}, // cmp rsp, [r15+N]
        {4, 3, {0x49, 0x3b, 0x67}}, // the same, near
        {6, 2, {0x0f, 0x87}},       // ja
        {5, 3, {0x49, 0x83, 0x7f}}, // cmp qword [r15+N], 0: a wrapper looks for an exception
        {8, 3, {0x49, 0x81, 0x7f}}, // the same, with a long operand
        {6, 2, {0x0f, 0x85}},       // jne
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (memcmp(code, forms[i].bytes, forms[i].matched) == 0)
            return forms[i].length;
    return 0;
}

static int64_t epilogue_depth(Reader *reader, Address pc) {
    enum { LONGEST = 32, LONGEST_INSTRUCTION = 10 };
    uint8_t code[LONGEST + LONGEST_INSTRUCTION];
    if (!reader_try(reader, pc, code, sizeof code))
        return -1;
    if (code[0] == POP_RBP)
        return WORD_BYTES;
    size_t at = 0;
    while (at < LONGEST && poll_length(code + at))
        at += poll_length(code + at);
    return code[at] == RET ? 0 : -1;
}

uint32_t compiled_frame_depth(Reader *reader, const CodeBlob *blob, Address pc, bool *in_body) {
    int64_t depth = pc >= blob->stubs || blob->frame_bytes == 0 ? 0 : prologue_depth(reader, blob, pc);
    if (depth < 0)
        depth = epilogue_depth(reader, pc);
    *in_body = depth < 0;
    return depth < 0 ? blob->frame_bytes - WORD_BYTES : depth;
}

bool saves_frame_pointer(Reader *reader, Address pc) {
    enum { NEAR = 0x246c8948, FAR = 0x24ac8948 }; // mov [rsp+N], rbp
    uint32_t code;
    return reader_try(reader, pc, &code, sizeof code) && (code == NEAR || code == FAR);
}

bool call_precedes(Reader *reader, Address pc) {
    enum { CALL = 0xe8, INDIRECT = 0xff, CALL_REGISTER = 0xd0, REGISTER_MASK = 0xf8 };
    uint8_t code[5];
    return reader_try(reader, pc - sizeof code, code, sizeof code) &&
           (code[0] == CALL || (code[3] == INDIRECT && (code[4] & REGISTER_MASK) == CALL_REGISTER));
}
