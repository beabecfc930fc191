#include "base/background.h"
#include "control/clients.h"
#include "gc/gc.h"
#include "heap/follow.h"
#include "threads/safepoint.h"

enum { MAX_BREAKPOINTS = 256 };

struct job {
    struct client *client;
    bool is_last;
    struct oopvm_request request;
    uint64_t value;
    bool is_stale;
};

static GQueue queue = G_QUEUE_INIT;
static pthread_cond_t queue_signal = PTHREAD_COND_INITIALIZER;
static pthread_t worker;
static bool is_working;

// The breakpoints change at a safepoint, on the worker only, so running threads can read them.
static struct {
    uint32_t id;
    struct client *owner;
} breakpoints[MAX_BREAKPOINTS];
static uint64_t stepped_thread;
static const struct client *step_owner;

struct client *jobs_breakpoint_owner(uint32_t id) {
    for (size_t i = 0; i < MAX_BREAKPOINTS; i++)
        if (breakpoints[i].owner && breakpoints[i].id == id)
            return breakpoints[i].owner;
    return NULL;
}

static bool add_breakpoint(struct job *job, GError **error) {
    static uint32_t last_id;
    struct oopvm_request *request = &job->request;
    if (!vm_hooks.set_breakpoint)
        return vm_fail(error, VM_ERROR_FAILED, "this program runs no bytecode, so it has no breakpoints");
    if (!*request->class_name || (!*request->method_name && (!request->argument || request->argument > UINT16_MAX)))
        return vm_fail(error, VM_ERROR_FAILED, "a breakpoint needs a class, and a method or a line");
    for (size_t i = 0; i < MAX_BREAKPOINTS; i++) {
        if (breakpoints[i].owner)
            continue;
        if (!vm_hooks.set_breakpoint(last_id + 1, g_strdelimit(request->class_name, ".", '/'), request->method_name,
                                     request->argument, error))
            return false;
        job->value = breakpoints[i].id = ++last_id;
        breakpoints[i].owner = job->client;
        return true;
    }
    return vm_fail(error, VM_ERROR_FAILED, "no more than %d breakpoints can be set", MAX_BREAKPOINTS);
}

// Removes the owner's breakpoint of that id or, for 0, all of them. False if there was none.
static bool remove_breakpoints(const struct client *owner, uint64_t id) {
    bool found = false;
    for (size_t i = 0; i < MAX_BREAKPOINTS; i++) {
        if (breakpoints[i].owner == owner && (!id || breakpoints[i].id == id)) {
            vm_hooks.clear_breakpoint(breakpoints[i].id);
            breakpoints[i].owner = NULL;
            found = true;
        }
    }
    return found;
}

static struct thread *find_thread(uint64_t id) {
    for (size_t i = 0; i < statics->threads.length; i++)
        if (statics->threads.threads[i]->info.id == id)
            return statics->threads.threads[i];
    return NULL;
}

static void cancel_step(void) {
    struct thread *thread = find_thread(stepped_thread);
    if (thread)
        vm_hooks.set_step(thread, OOPVM_STEP_NONE);
    stepped_thread = 0;
    step_owner = NULL;
}

static bool start_step(struct job *job, GError **error) {
    const struct oopvm_request *request = &job->request;
    if (!vm_hooks.set_step)
        return vm_fail(error, VM_ERROR_FAILED, "this program runs no bytecode, so it cannot be stepped");
    if (request->argument == OOPVM_STEP_NONE || request->argument > OOPVM_STEP_OUT)
        return vm_fail(error, VM_ERROR_FAILED, "there is no such kind of step");
    struct oopvm_stop stop = pause_state();
    struct thread *thread = find_thread(request->target ? request->target : stop.reason ? stop.thread : 0);
    if (!thread && !request->target && statics->threads.length)
        thread = statics->threads.threads[0];
    if (!thread || thread->info.activity == OOPVM_THREAD_NEW)
        return vm_fail(error, VM_ERROR_FAILED, "no thread with the id %lu is running", request->target);
    cancel_step();
    vm_hooks.set_step(thread, request->argument);
    job->value = stepped_thread = thread->info.id;
    step_owner = job->client;
    // Do this before the safepoint ends, so that the step cannot finish before it is expected.
    pthread_mutex_lock(&control_lock);
    if (!job->client->gone)
        debug_run_step(job->client);
    pthread_mutex_unlock(&control_lock);
    return true;
}

static bool start_follow(struct job *job, GError **error) {
    oop object = (oop)job->request.target;
    job->is_stale = job->request.argument != segment->gc_sequence;
    if (job->is_stale)
        return vm_fail(error, VM_ERROR_FAILED, "objects may have moved since that address was read");
    if (!heap_has_object(object))
        return vm_fail(error, VM_ERROR_FAILED, "no object starts at %#lx", job->request.target);
    return (job->value = follow_add(job->client, object)) ||
           vm_fail(error, VM_ERROR_FAILED, "no more than %d objects can be followed", OOPVM_FOLLOW_CAPACITY);
}

static bool run_at_safepoint(struct job *job, GError **error) {
    uint64_t id = job->request.argument;
    switch (job->request.operation) {
    case OOPVM_REQUEST_BREAK:
        return add_breakpoint(job, error);
    case OOPVM_REQUEST_UNBREAK:
        return remove_breakpoints(job->client, id) || !id ||
               vm_fail(error, VM_ERROR_FAILED, "there is no breakpoint %lu", id);
    case OOPVM_REQUEST_STEP:
        return start_step(job, error);
    case OOPVM_REQUEST_FOLLOW:
        return start_follow(job, error);
    default:
        return follows_remove(job->client, id) || !id ||
               vm_fail(error, VM_ERROR_FAILED, "object %lu is not followed", id);
    }
}

static void release_state(const struct client *client) {
    safepoint_begin(NULL, OOPVM_SAFEPOINT_INSPECTION);
    remove_breakpoints(client, 0);
    follows_remove(client, 0);
    if (step_owner == client)
        cancel_step();
    safepoint_end(NULL);
}

static void run(struct job *job, GError **error) {
    uint32_t operation = job->request.operation;
    if (job->is_last) {
        if (job->client->has_state)
            release_state(job->client);
    } else if (operation == OOPVM_REQUEST_GC || operation == OOPVM_REQUEST_BEGIN_GC) {
        gc_collect(NULL, job->request.argument, OOPVM_CAUSE_INSPECTOR);
    } else {
        safepoint_begin(NULL, OOPVM_SAFEPOINT_INSPECTION);
        job->client->has_state |= run_at_safepoint(job, error);
        safepoint_end(NULL);
    }
}

static void *work(G_GNUC_UNUSED void *unused) {
    pthread_mutex_lock(&control_lock);
    while (is_working || queue.length) {
        g_autofree struct job *job = g_queue_pop_head(&queue);
        if (!job) {
            pthread_cond_wait(&queue_signal, &control_lock);
            continue;
        }
        g_autoptr(GError) error = NULL;
        pthread_mutex_unlock(&control_lock);
        run(job, &error);
        pthread_mutex_lock(&control_lock);
        if (job->is_last)
            job->client->in_use = false;
        else if (error)
            control_refuse(job->client, job->request.tag, job->is_stale ? OOPVM_REPLY_STALE : OOPVM_REPLY_ERROR,
                           error->message);
        else if (job->request.operation != OOPVM_REQUEST_BEGIN_GC) // that request was answered at its first phase
            control_reply(job->client, job->request.tag, job->value);
    }
    pthread_mutex_unlock(&control_lock);
    return NULL;
}

void jobs_add(struct client *client, const struct oopvm_request *request) {
    struct job *job = g_new0(struct job, 1);
    job->client = client;
    job->is_last = !request;
    if (request)
        job->request = *request;
    g_queue_push_tail(&queue, job);
    pthread_cond_signal(&queue_signal);
}

int jobs_start(void) {
    is_working = true;
    int failure = background_spawn(&worker, work);
    if (failure)
        is_working = false;
    return failure;
}

void jobs_stop(void) {
    pthread_mutex_lock(&control_lock);
    bool was_working = is_working;
    is_working = false;
    pthread_cond_signal(&queue_signal);
    pthread_mutex_unlock(&control_lock);
    if (was_working)
        pthread_join(worker, NULL);
}
