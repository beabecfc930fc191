#include "base/write_behind.h"

#include "base/bulk.h"
#include "base/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

// Pages are sent to the disk early, so that they are clean by the time that they are to be dropped.
int write_behind(WriteBehind *state, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    state->cache_bytes = state->cache_bytes ?: MAX(memory_room() / 4, HUGE_PAGE_BYTES);
    off_t start = (off_t)state->dropped;
    if ((uint64_t)status.st_size > state->cache_bytes / 2)
        sync_file_range(descriptor, start, 0, SYNC_FILE_RANGE_WRITE);
    // The page cache drops only whole folios, which may be as large as huge pages.
    off_t size = (status.st_size - (off_t)state->cache_bytes) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES - start;
    if (size <= 0)
        return 0;
    if (sync_file_range(descriptor, start, size, SYNC_FILE_RANGE_WRITE_AND_WAIT) != 0 &&
        (errno == EIO || errno == ENOSPC))
        return errno;
    posix_fadvise(descriptor, start, size, POSIX_FADV_DONTNEED);
    state->dropped += size;
    return 0;
}
