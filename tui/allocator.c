#include "allocator.h"

#include "base/budget.h"
#include "base/private_file.h"
#include "cli/execute.h"
#include "screen/terminal.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

// The last resort, where an allocation that cannot fail is denied. As after a kill, the kernel resumes a stopped target
// and drops the files that have no name yet. GLib's locks may be held, so it uses none of GLib.
static _Noreturn void memory_run_out(void) {
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause();
    char need[SHORTAGE_TEXT_BYTES];
    char line[2 * SHORTAGE_TEXT_BYTES];
    snprintf(line, sizeof line,
             "oopscope: %s; run it where there is more memory, if need be on a snapshot: oopscope snapshot TARGET "
             "heap.snap\n",
             shortage_describe(budget_denial(), need));
    terminal_restore();
    private_files_abandon();
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, line, strlen(line));
    _exit(STATUS_FAILED);
}

// GLib logs an error before it aborts.
static void glib_message_take(const char *domain, GLogLevelFlags level, const char *message, void *data) {
    if (level & G_LOG_LEVEL_ERROR && strstr(message, "failed to allocate"))
        memory_run_out();
    g_log_default_handler(domain, level, message, data);
}

// A thread reports its small allocations in batches, since a shared counter would slow them all.
enum { BATCH_BYTES = 64 * 1024, BLOCK_HEADER_BYTES = sizeof(size_t) };
static __thread int64_t unreported;
static __thread bool reports_at_exit;
static pthread_key_t exit_key;
static bool started;

static void thread_end(void *unused G_GNUC_UNUSED) {
    budget_count(unreported);
    unreported = 0;
}

void allocator_start(void) {
    started = pthread_key_create(&exit_key, thread_end) == 0;
    g_log_set_default_handler(glib_message_take, NULL);
    budget_start();
}

// A sanitizer has its own malloc, which must be the first.
#ifndef SANITIZED

static __attribute__((noinline)) bool batch_report(int64_t asked) {
    if (started && !reports_at_exit) {
        reports_at_exit = true;
        pthread_setspecific(exit_key, &exit_key);
    }
    if (llabs(unreported) < BATCH_BYTES)
        return true;
    if (budget_count(unreported)) {
        unreported = 0;
        return true;
    }
    // Few callers are ready for a small allocation to fail.
    if (asked < BATCH_BYTES)
        memory_run_out();
    unreported -= asked;
    errno = ENOMEM;
    return false;
}

static inline bool admit(int64_t bytes) {
    unreported += bytes;
    return G_LIKELY(llabs(unreported) < BATCH_BYTES && reports_at_exit) || batch_report(bytes);
}

static inline int64_t size_counted(size_t size) {
    return (int64_t)MIN(size, 1ULL << 56);
}

static inline int64_t size_of_block(void *block) {
    return block ? (int64_t)malloc_usable_size(block) + BLOCK_HEADER_BYTES : 0;
}

// Puts the block's true size in the place of the one that was admitted.
static inline void *settle(void *block, size_t size) {
    unreported += size_of_block(block) - size_counted(size);
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses): the linker's names
#ifdef WRAPS_MALLOC
// In a static program the linker sends each call here.
#define HOOK(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)
#define NEXT(name) __real_##name
#else
// In a dynamic one these definitions come first. The next may be those of a preloaded allocator.
static inline void *next_find(void *_Atomic *known, const char *name) {
    void *found = atomic_load_explicit(known, memory_order_relaxed);
    if (!found)
        *known = found = dlsym(RTLD_NEXT, name);
    return found;
}

#define HOOK(type, name, ...)         \
    static void *_Atomic next_##name; \
    type name(__VA_ARGS__)
#define NEXT(name) ((__typeof__(&name))next_find(&next_##name, #name))
#endif
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
HOOK(void, free, void *block) {
    if (!block)
        return;
    unreported -= size_of_block(block);
    if (unreported <= -BATCH_BYTES || !reports_at_exit)
        batch_report(0);
    NEXT(free)(block);
}

HOOK(void *, malloc, size_t size) {
    (void)NEXT(free); // dlsym frees the message of an earlier failure, so it cannot be left to find free then
    return admit(size_counted(size)) ? settle(NEXT(malloc)(size), size) : NULL;
}

HOOK(void *, calloc, size_t count, size_t each) {
    size_t size;
    size = __builtin_mul_overflow(count, each, &size) ? SIZE_MAX : size;
    return admit(size_counted(size)) ? settle(NEXT(calloc)(count, each), size) : NULL;
}

HOOK(void *, realloc, void *block, size_t size) {
    int64_t before = size_of_block(block);
    if (!admit(size_counted(size) - before))
        return NULL;
    void *moved = settle(NEXT(realloc)(block, size), size);
    unreported += moved || !size ? 0 : before;
    return moved;
}

HOOK(void *, memalign, size_t alignment, size_t size) {
    return admit(size_counted(size)) ? settle(NEXT(memalign)(alignment, size), size) : NULL;
}

HOOK(void *, aligned_alloc, size_t alignment, size_t size) {
    return admit(size_counted(size)) ? settle(NEXT(aligned_alloc)(alignment, size), size) : NULL;
}

HOOK(int, posix_memalign, void **block, size_t alignment, size_t size) {
    if (!admit(size_counted(size)))
        return ENOMEM;
    int failure = NEXT(posix_memalign)(block, alignment, size);
    settle(failure ? NULL : *block, size);
    return failure;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
