#include "base/write_behind.h"

#include "base/bulk.h"
#include "base/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Pages are sent to the disk early, so that the wait is short. Only fdatasync waits on an overlay, which is what most
// containers write to: sync_file_range does nothing there.
int write_behind(WriteBehind *state, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    state->cache_bytes = state->cache_bytes ?: MAX(memory_room() / 4, HUGE_PAGE_BYTES);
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
