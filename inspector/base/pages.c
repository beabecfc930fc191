#include "base/pages.h"

#include "base/address.h"

#include <sys/mman.h>

void *pages_map(size_t size, size_t small_bytes) {
    size = align_up(size, PAGE_BYTES);
    char *room = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t slack = -((uintptr_t)room + small_bytes) % HUGE_PAGE_BYTES;
    munmap(room, slack);
    munmap(room + slack + size, HUGE_PAGE_BYTES - slack);
    if (small_bytes < size)
        madvise(room + slack + small_bytes, size - small_bytes, MADV_HUGEPAGE);
    return room + slack;
}

void pages_unmap(void *pages, size_t size) {
    munmap(pages, size);
}
