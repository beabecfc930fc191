#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

typedef struct {
    void (*work)(void *data, unsigned worker);
    void *data;
    unsigned index;
    bool started;
    pthread_t thread;
} Worker;

unsigned parallel_worker_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MAX_WORKERS; // more processors than a cpu_set_t holds
    return MIN(CPU_COUNT(&allowed), MAX_WORKERS);
}

static void *worker_main(void *argument) {
    Worker *worker = argument;
    worker->work(worker->data, worker->index);
    return NULL;
}

void parallel_run(unsigned workers, void (*work)(void *data, unsigned worker), void *data) {
    Worker team[MAX_WORKERS];
    g_assert(workers <= MAX_WORKERS);
    for (unsigned i = 1; i < workers; i++) {
        team[i] = (Worker){.work = work, .data = data, .index = i};
        team[i].started = pthread_create(&team[i].thread, NULL, worker_main, &team[i]) == 0;
    }
    work(data, 0);
    for (unsigned i = 1; i < workers; i++) {
        if (team[i].started)
            pthread_join(team[i].thread, NULL);
        else
            work(data, i);
    }
}
