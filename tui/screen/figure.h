// Numbers as short texts that need no freeing.
#pragma once

#include "base/address.h"
#include "base/text.h"

Figure figure_bytes(int64_t bytes);     // "24B", "1.5K", "727M"
Figure figure_time(double ms);          // "3.2 ms", "4 s", "2 min"
Figure figure_address(Address address); // "0x7e0001230", as a command takes it
