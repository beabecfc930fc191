// Zeroed memory of which a job may touch much or little, and pays only for that.
#pragma once

#include <stddef.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

// What follows the first `small_bytes`, which are whole pages, lies on huge pages: faulting one of those in costs as
// much as some eighty small ones. NULL if there is no room.
void *pages_map(size_t size, size_t small_bytes);
void pages_unmap(void *pages, size_t size);
