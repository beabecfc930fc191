// Puts malloc and its siblings under the memory budget, for every library in the program.
#pragma once

// Call it first in main.
void allocator_start(void);
