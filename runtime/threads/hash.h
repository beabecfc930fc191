// The state of the identity hash generators.
#pragma once

#include "threads/thread.h"

void hash_seed_thread(struct thread *thread);
// Each collection changes what -XX:hashCode=1 mixes into an address, since eden's addresses come round again.
void hash_stir(void);
