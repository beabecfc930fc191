#include "object/object.h"

#include <sched.h>

uint8_t *card_base;

void card_mark_range(const void *start, size_t size) {
    const char *end = (const char *)start + size;
    if (!size || (oopvm_address)start < segment->old_start)
        return;
    for (const char *card = (const char *)((uintptr_t)start & -(uintptr_t)CARD_SIZE); card < end; card += CARD_SIZE)
        card_mark(card);
}

uint64_t mark_load_stable(oop object) {
    uint64_t mark;
    while ((mark = mark_load(object)) == MARK_INFLATING)
        sched_yield();
    return mark;
}
