#include "screen/worker.h"

#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

struct Worker {
    Inspector *inspector;
    GThread *thread;
    GAsyncQueue *waiting, *done;
    GPtrArray *unfinished; // the input thread's list of every job in either queue or running
    int bell;
    GMutex lock; // so that a cancellation meant for one job never hits the next
    Job *running;
};

static int64_t cpu_time_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static void running_set(Worker *worker, Job *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    worker->running = job;
    if (worker->inspector) {
        worker->inspector->progress.cancelled = job && job->cancelled;
        worker->inspector->progress.activity = NULL;
    }
}

// The Worker itself, pushed to the queue, tells the thread to end.
static void *worker_main(void *data) {
    Worker *worker = data;
    for (void *next; (next = g_async_queue_pop(worker->waiting)) != worker;) {
        Job *job = next;
        int64_t wall = g_get_monotonic_time();
        int64_t cpu = cpu_time_us();
        running_set(worker, job);
        if (!job->error && job->cancelled)
            g_set_error(&job->error, OOPSCOPE_ERROR, ERROR_CANCELLED, "cancelled");
        if (!job->error)
            job->type->run(job, worker->inspector);
        running_set(worker, NULL);
        job->wall_us = g_get_monotonic_time() - wall;
        job->cpu_us = cpu_time_us() - cpu;
        g_async_queue_push(worker->done, job);
        eventfd_write(worker->bell, 1);
    }
    return NULL;
}

static void job_free(void *data) {
    Job *job = data;
    job->type->clear(job);
    g_clear_error(&job->error);
    g_free(job);
}

Worker *worker_new(Inspector *inspector) {
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){inspector, .waiting = g_async_queue_new(), .done = g_async_queue_new(),
                       .unfinished = g_ptr_array_new(), .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    g_mutex_init(&worker->lock);
    worker->thread = g_thread_new("reader", worker_main, worker);
    return worker;
}

void worker_free(Worker *worker) {
    for (guint i = 0; i < worker->unfinished->len; i++)
        worker_cancel(worker, worker->unfinished->pdata[i]);
    g_async_queue_push(worker->waiting, worker);
    g_thread_join(worker->thread);
    g_ptr_array_set_free_func(worker->unfinished, job_free);
    g_ptr_array_unref(worker->unfinished);
    g_async_queue_unref(worker->waiting);
    g_async_queue_unref(worker->done);
    g_clear_pointer(&worker->inspector, inspector_close);
    g_mutex_clear(&worker->lock);
    close(worker->bell);
    g_free(worker);
}

void *job_new(const JobType *type, void *owner) {
    Job *job = g_malloc0(type->size);
    job->type = type;
    job->owner = owner;
    return job;
}

void worker_cancel(Worker *worker, Job *job) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    job->cancelled = true;
    if (worker->running == job && worker->inspector)
        worker->inspector->progress.cancelled = true;
}

void worker_submit(Worker *worker, Job *job) {
    for (guint i = 0; !job->routine && i < worker->unfinished->len; i++)
        if (((Job *)worker->unfinished->pdata[i])->routine)
            worker_cancel(worker, worker->unfinished->pdata[i]);
    job->submitted = g_get_monotonic_time();
    g_ptr_array_add(worker->unfinished, job);
    g_async_queue_push(worker->waiting, job);
}

void worker_abandon(Worker *worker, Job **job) {
    if (!*job)
        return;
    worker_cancel(worker, *job);
    (*job)->owner = NULL;
    *job = NULL;
}

int worker_descriptor(const Worker *worker) {
    return worker->bell;
}

void worker_deliver(Worker *worker) {
    eventfd_read(worker->bell, &(eventfd_t){0});
    for (Job *job; (job = g_async_queue_try_pop(worker->done));) {
        g_ptr_array_remove(worker->unfinished, job);
        if (job->owner)
            job->type->finish(job);
        job_free(job);
    }
}

Job *worker_awaited(const Worker *worker) {
    for (guint i = 0; i < worker->unfinished->len; i++) {
        Job *job = worker->unfinished->pdata[i];
        if (!job->routine && !job->cancelled)
            return job;
    }
    return NULL;
}

const Progress *worker_progress(const Worker *worker) {
    return worker->inspector ? &worker->inspector->progress : NULL;
}
