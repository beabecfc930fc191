#include "export/writing/releasing.h"

#include "base/address.h"
#include "base/bulk.h"

#include <sys/mman.h>

// Only whole huge pages are freed at once.
void releasing_add(Releasing *releasing, const uint8_t *bytes, size_t size) {
    if ((uintptr_t)bytes - (uintptr_t)releasing->end >= PAGE_BYTES)
        releasing->start = bytes;
    releasing->end = bytes + size;
    for (uintptr_t page = align_up((uintptr_t)releasing->start, HUGE_PAGE_BYTES);
         page + HUGE_PAGE_BYTES <= (uintptr_t)releasing->end; page += HUGE_PAGE_BYTES) {
        madvise((void *)page, HUGE_PAGE_BYTES, MADV_DONTNEED);
        releasing->start = (const uint8_t *)(page + HUGE_PAGE_BYTES);
    }
}
