// Brings a journal up to date with a process's memory. It keeps only a hash of each block that it has written, reads
// the memory again, and writes the blocks that differ. Every GArray here is a set of spans (see copy/spans.h).
#pragma once

#include "target/capture/journal.h"
#include "target/copy/plan.h"

typedef struct Capture Capture;

// The memory that a capture of so many bytes takes, without its buffer.
uint64_t capture_memory_bytes(uint64_t bytes, bool zstd);

// The journal must outlive it.
Capture *capture_new(Journal *journal, Progress *progress);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)

typedef struct {
    Target *source;
    const GArray *spans;
    const GArray *dense; // where even pages of zeros are written, so that a reader can map them in long runs
    // Optional: ends the pass early. Several threads call it at once.
    bool (*is_interrupted)(void *data);
    void *data;
    GArray *unreadable;     // optional: gets the pages that could not be read
    uint64_t changed_bytes; // the pass adds to it
} CapturePass;

// Writes the blocks that differ from what the journal has. The source may run meanwhile.
bool capture_pass(Capture *capture, CapturePass *pass, GError **error);

// Prepares the buffer for the last pass: it may grow to `most` bytes, of which `expected` are faulted in now, so that
// the pause need not pay for them. Returns how many it can hold, which the address space may make fewer.
uint64_t capture_reserve(Capture *capture, uint64_t expected, uint64_t most);
// The same in a nameless file in the folder `scratch`. 0 with an error.
uint64_t capture_reserve_file(Capture *capture, uint64_t bytes, const char *scratch, GError **error);

// The last pass, for a source that is stopped: it keeps the blocks that differ in the buffer, on all processors, and
// writes nothing. False if they do not fit, where pass->changed_bytes still counts them all. It may be repeated.
bool capture_take(Capture *capture, CapturePass *pass);

// Writes what the last capture_take has kept, and frees the buffer.
bool capture_flush(Capture *capture, GError **error);
