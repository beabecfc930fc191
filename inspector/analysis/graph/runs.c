#include "analysis/graph/runs.h"

typedef struct {
    uint64_t count;
    Progress *progress;
    void (*work)(void *data, unsigned worker, Node first, Node end);
    void *data;
    atomic_uint_fast64_t next;
} Runs;

static void runs_work(void *data, unsigned worker) {
    Runs *runs = data;
    for (uint64_t first;
         (first = atomic_fetch_add(&runs->next, RUN_LENGTH)) < runs->count && !runs->progress->cancelled;)
        runs->work(runs->data, worker, first, MIN(first + RUN_LENGTH, runs->count));
}

bool runs_share(uint64_t count, Progress *progress, void (*work)(void *data, unsigned worker, Node first, Node end),
                void *data, GError **error) {
    parallel_run(MIN(parallel_worker_count(), count / RUN_LENGTH + 1), runs_work,
                 &(Runs){count, progress, work, data, 0});
    return progress_check(progress, error);
}
