#include "base/write_behind.h"

#include "base/budget.h"
#include "base/bulk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// The pages of a tmpfs are never written back, so the file may grow only by what the budget had at the start, and has
// still.
static int tmpfs_check(WriteBehind *state, uint64_t size) {
    enum { BYTES_BETWEEN_CALLS = 4 << 20 };
    uint64_t left = budget_left();
    state->largest = state->largest ?: size + left;
    return size > state->largest || left < BYTES_BETWEEN_CALLS ? ENOMEM : 0;
}

const char *write_failure_reason(int number) {
    return number == ENOMEM ? "this tmpfs is in memory, and no more can be taken; write to a disk or a pipe"
                            : g_strerror(number);
}

// Pages are sent to the disk early, so that the wait is short. Only fdatasync waits on an overlay, which is what most
// containers write to: sync_file_range does nothing there.
int write_behind(WriteBehind *state, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    if (file_is_in_memory(descriptor))
        return tmpfs_check(state, status.st_size);
    state->cache_bytes = state->cache_bytes ?: MAX(budget_left() / 4, HUGE_PAGE_BYTES);
    uint64_t cached = (uint64_t)status.st_size - MIN(state->dropped, (uint64_t)status.st_size);
    if (cached > state->cache_bytes / 2)
        sync_file_range(descriptor, (off_t)state->dropped, 0, SYNC_FILE_RANGE_WRITE);
    if (cached < state->cache_bytes)
        return 0;
    if (fdatasync(descriptor) != 0 && errno != EINVAL)
        return errno;
    // The page cache drops only whole folios, which may be as large as huge pages.
    posix_fadvise(descriptor, (off_t)(state->dropped & -(uint64_t)HUGE_PAGE_BYTES), 0, POSIX_FADV_DONTNEED);
    state->dropped = status.st_size;
    return 0;
}
