// The stacks of all of a process's threads, from glibc's own list of them.
#pragma once

#include "target/target.h"

// Appends the Span of each stack that glibc has allocated, with its guard, given the end of any one of them. It appends
// nothing under another C library.
void pthread_stacks_list(Target *target, Address known_end, GArray *stacks);
