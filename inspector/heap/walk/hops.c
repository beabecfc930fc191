#include "heap/walk/hops.h"

void hops_add(Hops *hops, Hop hop) {
    g_assert(hops->waiting_count < MAX_HOPS);
    hops->waiting[hops->waiting_count++] = hop;
}

static void hops_read(Hops *hops, Target *target) {
    Slice slices[MAX_HOPS] = {0};
    size_t count = hops->waiting_count;
    for (size_t i = 0; i < count; i++) {
        Landing *landing = &hops->landed[i];
        Hop hop = landing->hop = hops->waiting[i];
        landing->size = MIN(hop.piece.span.end - hop.address, HOP_BYTES);
        slices[i] = (Slice){hop.address, landing->bytes, landing->size};
    }
    if (!target_read_slices(target, slices, count))
        for (size_t i = 0; i < count; i++)
            hops->landed[i].size = 0;
    hops->landed_count = count;
    hops->waiting_count = 0;
}

const Landing *hops_next(Hops *hops, Target *target, bool idle) {
    if (hops->landed_count == 0 && hops->waiting_count >= (idle ? 1 : HOPS_AT_ONCE))
        hops_read(hops, target);
    return hops->landed_count ? &hops->landed[--hops->landed_count] : NULL;
}
