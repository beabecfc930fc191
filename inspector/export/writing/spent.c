#include "export/writing/spent.h"

#include "base/address.h"
#include "base/bulk.h"

#include <sys/mman.h>

// Only whole huge pages are freed at once.
void spent_add(Spent *spent, const uint8_t *bytes, size_t size) {
    if ((uintptr_t)bytes - (uintptr_t)spent->end >= PAGE_BYTES)
        spent->start = bytes;
    spent->end = bytes + size;
    for (uintptr_t page = align_up((uintptr_t)spent->start, HUGE_PAGE_BYTES);
         page + HUGE_PAGE_BYTES <= (uintptr_t)spent->end; page += HUGE_PAGE_BYTES) {
        madvise((void *)page, HUGE_PAGE_BYTES, MADV_DONTNEED);
        spent->start = (const uint8_t *)(page + HUGE_PAGE_BYTES);
    }
}
