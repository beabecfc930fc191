// The runtime's own threads.
#pragma once

#include <pthread.h>

// Starts a thread that takes no signals. Returns an errno value.
int background_spawn(pthread_t *thread, void *(*run)(void *));
