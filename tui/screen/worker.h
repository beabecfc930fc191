// The one thread that reads the target, so that keys are answered meanwhile. All else here is for the input thread.
#pragma once

#include "commands/inspector.h"

typedef struct Job Job;
typedef struct Worker Worker;

typedef struct {
    size_t size;                                 // of the struct that starts with the Job
    void (*run)(Job *job, Inspector *inspector); // on the worker
    void (*finish)(Job *job);                    // back on the input thread, unless the job was abandoned
    void (*clear)(Job *job);
} JobType;

struct Job {
    const JobType *type;
    void *owner;
    bool routine;          // nobody waits for the job, so it yields to one that is awaited
    atomic_bool cancelled; // for `run` to watch
    GError *error;         // if set beforehand, the job does not run
    int64_t submitted, wall_us, cpu_us;
};

// Takes the inspector, which may be NULL.
Worker *worker_new(Inspector *inspector);
// Cancels all jobs, and waits for the one that runs.
void worker_free(Worker *worker);

// A zeroed job, for worker_submit, which takes it.
void *job_new(const JobType *type, void *owner);
void worker_submit(Worker *worker, Job *job);
// Cancels the job, if any, which then never finishes, and clears the pointer.
void worker_abandon(Worker *worker, Job **job);

// Becomes readable when worker_deliver has jobs to finish.
int worker_descriptor(const Worker *worker);
void worker_deliver(Worker *worker);

// The oldest job that is not routine, or NULL.
Job *worker_awaited(const Worker *worker);
// Makes the job finish early, with ERROR_CANCELLED.
void worker_cancel(Worker *worker, Job *job);
// NULL without an inspector.
const Progress *worker_progress(const Worker *worker);
