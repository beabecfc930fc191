// The time since the runtime was created.
#pragma once

#include <stdint.h>

enum { NANOS_PER_MILLI = 1000000, NANOS_PER_SECOND = 1000000000 };

// Sets the uptime to 0, and returns the nanoseconds since 1970.
uint64_t clock_start(void);
uint64_t vm_uptime_ns(void);
