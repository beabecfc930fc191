// The native memory behind the program's direct ByteBuffers, which no command about the heap reads.
#pragma once

#include "model/vm.h"

// The Klass in whose statics the JDK lists their cleaners; 0 if it has not been loaded. The bootstrap loader never
// unloads it.
Address direct_buffers_find(Vm *vm);

// The whole pages of those buffers, as a set of spans, from at most `most` entries of that list. A buffer leaves the
// list before it is freed, so on a stopped target every span is a buffer's.
GArray *direct_buffers_list(Vm *vm, Address list_klass, uint64_t most);
