// Numbers as short texts that need no freeing.
#pragma once

#include "base/address.h"

typedef struct {
    char text[32];
} Figure;

Figure figure_count(int64_t count);     // "1,234,567"
Figure figure_bytes(int64_t bytes);     // "24B", "1.5K", "727M"
Figure figure_time(double ms);          // "3.2 ms", "4 s", "2 min"
Figure figure_address(Address address); // "0x7e0001230", as a command takes it
