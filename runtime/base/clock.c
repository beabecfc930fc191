#include "base/clock.h"

#include <time.h>

static uint64_t start_ns;

static uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (uint64_t)NANOS_PER_SECOND + now.tv_nsec;
}

uint64_t clock_start(void) {
    start_ns = clock_ns(CLOCK_MONOTONIC);
    return clock_ns(CLOCK_REALTIME);
}

uint64_t vm_uptime_ns(void) {
    return clock_ns(CLOCK_MONOTONIC) - start_ns;
}
