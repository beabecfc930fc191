// Captures one instant of a live VM in a journal, in little memory: it writes the memory out while the VM runs, and
// then stops it only to read it again and keep what has changed. This part decides what is read when.
#pragma once

#include "attach/freezing.h"
#include "target/capture/capture.h"

// How full eden was at one time. Its capacity is 0 unless a young collection empties it in one pause.
typedef struct {
    int64_t time_us;
    uint32_t collections;
    uint64_t used, capacity;
} EdenLevel;

typedef struct {
    Freeze *freeze;
    Journal journal;
    Capture *capture;
    GArray *unreadable;  // at the instant
    uint64_t kept_bytes; // in the pause
    unsigned passes;     // before it
    bool has_written_heap;

    EdenLevel latest; // the rest is private
    int64_t first_survey_us;
    uint64_t allocated_bytes; // since then, at least
    uint64_t changed_bytes;   // during the latest pass
    int64_t pass_us;
    bool has_waited_in_vain;
} Capturing;

// What it takes if little changes.
uint64_t capturing_memory_bytes(const Freeze *freeze, bool zstd);

// For a Freeze that has begun. It refuses if memory is too short, and writes nothing yet.
bool capturing_init(Capturing *capturing, Freeze *freeze, PrivateFile *file, bool zstd, GError **error);
void capturing_clear(Capturing *capturing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Capturing, capturing_clear)

// Afterwards the Freeze has the plan of the instant, its copy has the threads, and the journal has the changing memory.
bool capturing_run(Capturing *capturing, GError **error);
