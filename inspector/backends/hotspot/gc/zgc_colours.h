// The colours that generational ZGC implies for the plain addresses in threads, compiled code and stack chunks.
#pragma once

#include "model/oop.h"

// The colour of the holder's references; `otherwise` if the holder is empty or its colour is unknown. It leaves no
// fault.
uint64_t zgc_holder_colour(Vm *vm, OopHolder holder, uint64_t otherwise);

// True while the thread's references are being healed, so that some have a colour that nothing records.
bool zgc_thread_is_being_healed(Vm *vm, Address thread);
