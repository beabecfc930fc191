// The code cache: compiled methods, the interpreter and stubs.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "backends/hotspot/metadata/method.h"

typedef enum {
    BLOB_COMPILED, // an nmethod; for a native method, the wrapper around its C function
    BLOB_INTERPRETER,
    BLOB_STUB,   // has frames of a fixed size: runtime calls, safepoints, deoptimization
    BLOB_UPCALL, // enters Java from a foreign function
    BLOB_BUFFER, // adapters, dispatch stubs and assembler routines
} BlobKind;

typedef struct GeneratedCode {
    BlobKind kind;
    const char *name; // the VM's: "nmethod", "I2C/C2I adapters", "StubRoutines (2)"
    Span span;        // all of it, from its header
    Span code;        // its instructions
    uint32_t frame_bytes;
    Address oop_maps;
    bool holds_arguments; // a stub that keeps the arguments of the call that it resolves
    bool holds_result;    // a stub that may have saved the result of a method, which no oop map describes
    // The rest is for BLOB_COMPILED.
    Address method; // 0 once its class is unloaded
    int32_t compile_id;
    int tier;          // 1 to 3 for C1, 4 for C2, 0 for a wrapper
    Address entry;     // where its frame is built
    Address stubs;     // from here to the end of the code it has no frame of its own
    int osr_bci;       // -1 unless it replaces an interpreter frame in a loop
    const char *state; // "in use", "not entrant"...
    bool alive;        // frames may still run it, and its references are sound
} CodeBlob;

// A CodeCache remembers the blobs that it has read, so it is valid for one attempt. It is empty for a VM that compiles
// nothing.
typedef struct CodeCache CodeCache;

CodeCache *code_cache_new(Vm *vm, GError **error);
void code_cache_free(CodeCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeCache, code_cache_free)

typedef struct {
    Span reserved;
    Address committed_end;
    Address segment_map; // a byte for each segment leads back to the start of its block
    unsigned segment_shift;
} CodeHeap;

// The CodeHeaps, by address.
const GArray *code_heaps(const CodeCache *cache);

// The blob that covers the address, or NULL. It leaves no fault. Blobs live as long as the cache.
const CodeBlob *code_blob_at(CodeCache *cache, Address address);

// Pointers to every CodeBlob, by address.
GPtrArray *code_blobs(CodeCache *cache);

// The Method of each of these blobs, without a holder where it has none. The caller frees them.
Method *code_methods_read(Vm *vm, const GPtrArray *blobs);

// False if the VM has since freed a compiled method that the cache has read. It reads past every cache.
bool code_cache_unchanged(CodeCache *cache);

Address code_interpreter_start(const CodeCache *cache);

// What the interpreter does at this address: "invokevirtual", "method entry point (kind = zerolocals)"; or NULL. The
// caller frees it.
char *code_interpreter_part(CodeCache *cache, Address address);

// Visits each object that a live compiled method embeds. `slot` holds a full-width reference, and may be unaligned.
typedef void CodeOopVisitor(const CodeBlob *blob, Address slot, Address object, void *data);
void code_visit_oops(CodeCache *cache, const CodeBlob *blob, CodeOopVisitor *visit, void *data);
