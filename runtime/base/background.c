#include "base/background.h"

#include <signal.h>

int background_spawn(pthread_t *thread, void *(*run)(void *)) {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int result = pthread_create(thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return result;
}
