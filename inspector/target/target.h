// The one door to an inspected program's bytes, whatever holds them.
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/progress.h"

#include <sys/types.h>

typedef struct Target Target;

typedef struct {
    Span span;
    uint64_t file_offset;
    char permissions[5]; // as in /proc/PID/maps: "r-xp"
    bool deleted;        // the file is no longer at its path
    const char *path;    // "" for anonymous memory
} Mapping;

// One part of a scattered read.
typedef struct {
    Address address;
    void *into;
    size_t size;
} Slice;

typedef struct {
    pid_t id;            // in our pid namespace
    bool available;      // false for a thread that was exiting
    Registers registers; // the vector ones may be 0 in a system call
} NativeThread;

// Reads and views may come from several threads at once; the rest from one at a time.
typedef struct {
    // Reads the slices in order, and returns the number of bytes before the first that cannot be read.
    size_t (*read)(Target *target, const Slice *slices, size_t count);
    // Optional: the bytes in place, valid until the target is closed; NULL unless all of them are at hand.
    const uint8_t *(*view)(Target *target, Address address, size_t size);
    // Fills target->mappings, which is empty, in address order.
    bool (*load_mappings)(Target *target, GError **error);
    // Optional: opens the file behind a mapping for reading; -1 with an error.
    int (*open_mapped_file)(Target *target, const Mapping *mapping, GError **error);
    // Optional: false, with ERROR_GONE, once the bytes can no longer be read.
    bool (*check_alive)(Target *target, GError **error);
    // Only for a target that runs. `stop` fills target->threads; the target resumes by itself after limit_ms.
    // `resume` returns false if it already had.
    bool (*stop)(Target *target, unsigned limit_ms, GError **error);
    bool (*resume)(Target *target);
    void (*close)(Target *target);
} TargetOps;

// Each kind of target embeds this as its first member.
struct Target {
    const TargetOps *ops;
    const Arch *arch;
    uint64_t page_bytes; // of the kernel that it runs or ran on
    char *name;          // for messages: "process 4711", or a file name
    pid_t pid;           // 0 unless a live process is behind it
    bool running;        // its bytes may change between two reads; false while it is stopped
    bool held;           // by target_stop
    bool exited;         // but its last state can still be read; target_check_alive notices
    bool truncated;      // a file that was cut off, so that any part of it may be lost
    GArray *mappings;    // of Mapping; see target_mappings
    GStringChunk *paths;
    GArray *threads;       // of NativeThread; only while the target is not running
    int64_t stopped_since; // monotonic microseconds; `stop` sets it as it halts the first thread
    Progress *progress;    // optional, and not owned: cancels the wait for another oopscope's stop
    int64_t paused_us;     // the sum of all stops so far
};

// For the kinds of target. It takes the name. The CPU and the page size are the host's until the caller sets others.
void target_init(Target *target, const TargetOps *ops, char *name);
void target_close(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_close)

// True if every byte was read.
bool target_read(Target *target, Address address, void *into, size_t size);
bool target_read_slices(Target *target, const Slice *slices, size_t count);
const uint8_t *target_view(Target *target, Address address, size_t size);

// The mappings as of the first call, or of the last with `refresh`, which voids those returned before. NULL on error.
const GArray *target_mappings(Target *target, bool refresh, GError **error);
// The first of the loaded mappings whose file's base name starts so, or NULL. An upgrade may have renamed it.
const Mapping *target_find_module(const Target *target, const char *base_name);
int target_open_mapped_file(Target *target, const Mapping *mapping, GError **error);

bool target_check_alive(Target *target, GError **error);

// Stops every thread of a running target for at most limit_ms. Resume it from the same thread.
bool target_stop(Target *target, unsigned limit_ms, GError **error);
// False if the limit had passed, so that the target ran during the read.
bool target_resume(Target *target);
