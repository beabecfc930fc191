#include "model/instant.h"

#include "model/klass.h"
#include "model/proof.h"
#include "target/procfs.h"

#include <stdlib.h>

enum {
    RUNNING_ATTEMPTS = 8,
    STOPPED_ATTEMPTS = 3,
    BRIEF_STOPS = 2,
    POLL_US = 100,
    // A VM that is short of heap runs full collections back to back, so wait long for a gap between two.
    PATIENCE_US = 60 * G_USEC_PER_SEC,
    // How long attempts go on before the target is stopped to get one through; ten times as long if a stop cannot help.
    PERSISTENCE_US = 200 * 1000,
};

typedef enum { ATTEMPT_DONE, ATTEMPT_FAILED, ATTEMPT_TORN } Attempt;

void instant_refuse(Vm *vm, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vm->instant.refusal =
        vm->instant.refusal ?: g_error_new_valist(OOPSCOPE_ERROR, ERROR_UNSUPPORTED, format, arguments);
    va_end(arguments);
    reader_fault(vm->reader, "%s", vm->instant.refusal->message);
}

static bool stamp_read(Vm *vm, GcStamp *stamp, GError **error) {
    return vm->backend->read_stamp(vm, stamp) ||
           (target_check_alive(vm->target, error) &&
            fail(error, ERROR_FAILED, "the heap of %s cannot be read", vm->target->name));
}

static bool await_end_of_pause(Vm *vm, GcStamp *stamp, GError **error) {
    enum { POLLS_BETWEEN_CHECKS = 1000 };
    Target *target = vm->target;
    int64_t deadline = g_get_monotonic_time() + PATIENCE_US;
    for (unsigned polls = 1; stamp_read(vm, stamp, error); polls++) {
        if (!stamp->in_pause || !target->running)
            return true;
        if (!progress_check(vm->progress, error))
            return false;
        if (polls % POLLS_BETWEEN_CHECKS == 0) {
            progress_begin(vm->progress, "waiting for a collection to end", 0);
            if (!target_check_alive(target, error))
                return false;
            if (procfs_is_stopped(target->pid))
                return fail(error, ERROR_FAILED, "%s is stopped in the middle of a collection; let it continue first",
                            target->name);
            if (g_get_monotonic_time() > deadline)
                return fail(error, ERROR_FAILED, "%s has been collecting garbage for %d s without a break",
                            target->name, PATIENCE_US / G_USEC_PER_SEC);
        }
        g_usleep(POLL_US);
    }
    return false;
}

bool instant_advance(Vm *vm, ProofState earlier) {
    GcStamp now;
    if (!vm->target->running || !await_end_of_pause(vm, &now, NULL) || !stamps_share_classes(&vm->instant.stamp, &now))
        return false;
    vm->instant.stamp = now;
    proof_discard(vm, earlier);
    reader_refresh(vm->reader);
    return true;
}

static bool attempt_is_proven(Vm *vm, ReadMode mode) {
    GcStamp now;
    if (proof_state(vm).is_unproven && mode != READ_ESTIMATE)
        return instant_holds(vm);
    return vm->backend->read_stamp(vm, &now) && stamps_share_classes(&vm->instant.stamp, &now);
}

// `fresh` drops what earlier attempts cached. Sets the error unless the attempt is done.
static Attempt attempt_once(Vm *vm, const InstantRead *request, bool fresh, GError **error) {
    proof_discard(vm, (ProofState){0});
    g_clear_error(&vm->instant.refusal);
    if (fresh) {
        reader_refresh(vm->reader);
        klass_cache_clear(vm->klasses);
    }
    g_autoptr(GError) failure = NULL;
    request->read(vm, request->data, &failure);

    // A fault explains whatever went wrong after it.
    g_autoptr(GError) fault = NULL;
    if (!reader_check(vm->reader, &fault) && !error_is(failure, ERROR_CANCELLED)) {
        g_clear_error(&failure);
        failure = g_steal_pointer(&fault);
    }
    if (vm->instant.refusal && !error_is(failure, ERROR_CANCELLED)) {
        g_clear_error(&failure);
        failure = g_steal_pointer(&vm->instant.refusal);
    }
    bool proven = error_is(failure, ERROR_CANCELLED) || error_is(failure, ERROR_NEEDS_COPY) ||
                  attempt_is_proven(vm, request->mode);
    // Check after a success too: if the pid has been reused, we have read another process.
    if (!target_check_alive(vm->target, error))
        return ATTEMPT_FAILED;
    if (!proven) {
        g_set_error(error, OOPSCOPE_ERROR, ERROR_TORN, "collections keep interrupting the read");
        return ATTEMPT_TORN;
    }
    if (!failure)
        return ATTEMPT_DONE;
    Attempt outcome = error_is(failure, ERROR_TORN) ? ATTEMPT_TORN : ATTEMPT_FAILED;
    g_propagate_error(error, g_steal_pointer(&failure));
    return outcome;
}

static Attempt read_running(Vm *vm, const InstantRead *request, int64_t persistence_us, GError **error) {
    int64_t deadline = g_get_monotonic_time() + persistence_us;
    for (unsigned attempts = 1;; attempts++) {
        if (!await_end_of_pause(vm, &vm->instant.stamp, error))
            return ATTEMPT_FAILED;
        Attempt outcome = attempt_once(vm, request, true, error);
        if (outcome != ATTEMPT_TORN || vm->instant.brief_stops >= BRIEF_STOPS ||
            (attempts >= RUNNING_ATTEMPTS && g_get_monotonic_time() > deadline))
            return outcome;
        g_clear_error(error);
        g_usleep((gulong)POLL_US * MIN(attempts, 20)); // lets a thread finish the object that it was making
    }
}

// Returns with the target stopped outside any of its own pauses.
static bool stop_between_pauses(Vm *vm, int64_t paused_limit_us, GError **error) {
    Target *target = vm->target;
    while (await_end_of_pause(vm, &vm->instant.stamp, error)) {
        int64_t left_ms = (paused_limit_us - target->paused_us + 999) / 1000;
        if (left_ms <= 0)
            return fail(error, ERROR_FAILED, "%s was collecting garbage each time that it was stopped", target->name);
        if (!target_stop(target, left_ms, error))
            return false;
        if (vm->backend->read_stamp(vm, &vm->instant.stamp) && !vm->instant.stamp.in_pause)
            return true;
        target_resume(target);
    }
    return false;
}

static bool overrun_explain(const Vm *vm, GError **error) {
    g_clear_error(error);
    return fail(error, ERROR_PAUSE_LIMIT,
                "the read did not end within --max-pause %u, so %s was resumed; allow a longer pause",
                vm->instant.max_pause_ms, vm->target->name);
}

static bool refusal_to_stop_explain(const Vm *vm, double estimate_ms, GError **error) {
    g_autofree char *reason = g_strdup(error && *error ? (*error)->message : "this command needs one instant");
    g_clear_error(error);
    return fail(error, ERROR_PAUSE_LIMIT, "%s, and stopping %s would take about %.0f ms, which --max-pause %u forbids",
                reason, vm->target->name, estimate_ms, vm->instant.max_pause_ms);
}

bool instant_stop_briefly(Vm *vm, double estimate_ms, bool (*read)(Vm *vm, void *data, GError **error), void *data,
                          GError **error) {
    Instant *instant = &vm->instant;
    if (!vm->target->running)
        return read(vm, data, error);
    estimate_ms += instant_stop_cost_ms(vm);
    if (estimate_ms > instant->max_pause_ms)
        return refusal_to_stop_explain(vm, estimate_ms, error);
    GcStamp before = instant->stamp;
    instant->brief_stops++;
    if (!stop_between_pauses(vm, instant->paused_limit_us, error))
        return false;
    reader_refresh(vm->reader);
    bool intact = stamps_share_classes(&before, &instant->stamp) &&
                  (!proof_state(vm).has_addresses || before.collections == instant->stamp.collections);
    bool done = intact ? read(vm, data, error) : fail(error, ERROR_TORN, "collections keep interrupting the read");
    if (done)
        instant_prove(vm);
    return target_resume(vm->target) ? done : overrun_explain(vm, error);
}

static Attempt read_stopped(Vm *vm, const InstantRead *request, double estimate_ms, GError **error) {
    Target *target = vm->target;
    int64_t limit_us = vm->instant.paused_limit_us;
    for (unsigned attempts = 1;; attempts++) {
        if (!stop_between_pauses(vm, limit_us, error))
            return ATTEMPT_FAILED;
        Attempt outcome = attempt_once(vm, request, true, error);
        if (!target_resume(target) && outcome != ATTEMPT_FAILED) {
            overrun_explain(vm, error);
            return ATTEMPT_FAILED;
        }
        bool affordable = (double)(limit_us - target->paused_us) > estimate_ms * 1000;
        if (outcome != ATTEMPT_TORN || attempts == STOPPED_ATTEMPTS || !affordable)
            return outcome;
        g_clear_error(error);
        g_usleep(20UL * POLL_US);
    }
}

double instant_stop_cost_ms(Vm *vm) {
    g_autofree char *threads = procfs_status(vm->target->pid, "Threads");
    return 1 + 0.02 * (threads ? strtod(threads, NULL) : 0);
}

static double pause_estimate(Vm *vm, const InstantRead *request) {
    reader_refresh(vm->reader);
    double estimate = instant_stop_cost_ms(vm) + (request->estimate_ms ? request->estimate_ms(vm, request->data) : 0);
    reader_check(vm->reader, NULL);
    return estimate;
}

static Attempt read_live(Vm *vm, const InstantRead *request, GError **error) {
    Attempt outcome = ATTEMPT_TORN;
    if (request->mode != READ_STOPPED && (outcome = read_running(vm, request, PERSISTENCE_US, error)) != ATTEMPT_TORN)
        return outcome;
    g_clear_error(error);

    double estimate = pause_estimate(vm, request);
    bool may_stop = estimate <= request->max_pause_ms;
    if (may_stop &&
        ((outcome = read_stopped(vm, request, estimate, error)) != ATTEMPT_TORN || request->mode == READ_STOPPED))
        return outcome;
    // A stop cannot help while a starved thread is in the middle of an allocation, but waiting can.
    g_clear_error(error);
    if (request->mode != READ_STOPPED &&
        ((outcome = read_running(vm, request, 10L * PERSISTENCE_US, error)) != ATTEMPT_TORN || may_stop))
        return outcome;
    refusal_to_stop_explain(vm, estimate, error);
    return ATTEMPT_FAILED;
}

bool instant_read(Vm *vm, const InstantRead *request, GError **error) {
    g_autoptr(GError) failure = NULL;
    vm->instant.max_pause_ms = request->max_pause_ms;
    vm->instant.paused_limit_us = vm->target->paused_us + request->max_pause_ms * 1000LL;
    vm->instant.brief_stops = 0;
    if (vm->target->running)
        target_check_alive(vm->target, NULL);
    if (vm->target->running)
        read_live(vm, request, &failure);
    else if (stamp_read(vm, &vm->instant.stamp, &failure))
        attempt_once(vm, request, vm->target->exited, &failure);
    vm->progress->activity = NULL;
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
