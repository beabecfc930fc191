#include "screen/feed.h"

enum { TIME_PER_PAUSE = 100, MAX_COMPARED_ROWS = 100 * 1000 };

typedef struct {
    Job job;
    Request *request;
    Sample *sample;
    double pause_ms; // also of a run that failed
    bool afresh, exited;
    bool rationed; // it may stop the target for less than --max-pause
} Run;

// On a damaged file a command may return only warnings. A view cannot show that, so it becomes an error.
static Document *result_unless_unreadable(Document *result, GError **error) {
    if (!result || result->row_count > 0 || !json_object_get(result->facts, "damage") ||
        json_number_value(json_object_get(result->facts, "coverage")) > 0)
        return result;
    g_autoptr(GString) reasons = g_string_new(NULL);
    DOCUMENT_FOREACH (block, result, BLOCKS_BELOW)
        g_string_append_printf(reasons, "%s%s", reasons->len ? " " : "", block->text);
    g_set_error_literal(error, OOPSCOPE_ERROR, ERROR_FAILED, reasons->str);
    document_free(result);
    return NULL;
}

static void run_read(Job *job, Inspector *inspector) {
    Run *run = (Run *)job;
    Target *target = inspector ? inspector->target : NULL;
    int64_t paused_us = target ? target->paused_us : 0;
    if (inspector && run->afresh)
        inspector_refresh(inspector);
    Document *result = result_unless_unreadable(inspector_run(inspector, run->request, &job->error), &job->error);
    run->sample = result ? sample_new(result, NULL) : NULL;
    if (!target)
        return;
    if (result && inspector->copy && request_needs(run->request) == NEEDS_COPY)
        run->sample->time = inspector->copied_at_us;
    run->pause_ms = (double)(target->paused_us - paused_us) / 1000;
    run->exited = target->exited || (!result && !target_check_alive(target, NULL));
}

int64_t feed_next_due(const Feed *feed, int64_t now, const Job *job, double pause_ms) {
    int64_t rest_us = MAX(job->cpu_us * feed->rest, (int64_t)(pause_ms * 1000 * TIME_PER_PAUSE));
    return now + MAX(feed->interval_us - job->wall_us, rest_us);
}

static void run_finish(Job *job) {
    Run *run = (Run *)job;
    Feed *feed = job->owner;
    Attachment *attachment = feed->attachment;
    feed->job = NULL;
    int64_t now = g_get_monotonic_time();
    // A stop that was cut short must be followed by a longer allowance, or the next would be cut short too.
    bool fell_short = run->rationed && error_is(job->error, ERROR_PAUSE_LIMIT);
    feed->due = feed_next_due(feed, now, job, run->pause_ms * (fell_short ? 2 : 1));
    feed->rationed = run->pause_ms * 1000 * TIME_PER_PAUSE > (double)feed->interval_us;
    if (fell_short) {
        g_clear_error(&job->error);
        g_set_error(&job->error, OOPSCOPE_ERROR, ERROR_FAILED, "stops are kept to 1%% of the time; r reads now");
    }
    attachment->pause_credit_ms -= job->routine ? run->pause_ms : 0;
    attachment->gone |= run->exited;
    if (job->routine && (error_is(job->error, ERROR_CANCELLED) || (job->error && run->exited)))
        return;
    g_clear_error(&feed->error);
    feed->error = g_steal_pointer(&job->error);
    if (error_is(feed->error, ERROR_CANCELLED) || error_is(feed->error, ERROR_USAGE) ||
        error_is(feed->error, ERROR_UNSUPPORTED))
        feed->due = INT64_MAX;
    if (run->sample) {
        run->sample->read_ms = (double)job->wall_us / 1000;
        sample_set(&feed->previous, run->sample->result->row_count <= MAX_COMPARED_ROWS ? feed->sample : NULL);
        sample_set(&feed->sample, run->sample);
    }
    if (feed->arrived)
        feed->arrived(feed);
}

static void run_clear(Job *job) {
    Run *run = (Run *)job;
    g_clear_pointer(&run->request, request_free);
    g_clear_pointer(&run->sample, sample_unref);
}

static unsigned pause_allowance_ms(Attachment *attachment, int64_t now) {
    double earned_ms = (double)(now - attachment->credited) / 1000 / TIME_PER_PAUSE;
    uint64_t most_ms = MIN(request_number(attachment->outer, "max-pause", DEFAULT_MAX_PAUSE_MS), INT32_MAX);
    attachment->pause_credit_ms =
        MIN(attachment->pause_credit_ms + earned_ms, (double)MAX(most_ms, DEFAULT_MAX_PAUSE_MS));
    attachment->credited = now;
    return (unsigned)MAX(attachment->pause_credit_ms, 0);
}

static void run_start(Feed *feed, int64_t now) {
    static const JobType type = {sizeof(Run), run_read, run_finish, run_clear};
    Run *run = job_new(&type, feed);
    run->job.routine = !feed->asked;
    run->request = request_parse(feed->words, false, &run->job.error);
    if (run->request)
        request_inherit(run->request, feed->attachment->outer);
    if (run->request && run->job.routine) {
        uint64_t allowed = request_number(run->request, "max-pause", DEFAULT_MAX_PAUSE_MS);
        unsigned earned = pause_allowance_ms(feed->attachment, now);
        run->rationed = earned < allowed;
        g_hash_table_insert(run->request->options, "max-pause", g_strdup_printf("%" PRIu64, MIN(allowed, earned)));
    }
    run->afresh = feed->afresh;
    feed->asked = feed->afresh = false;
    feed->job = &run->job;
    worker_submit(feed->attachment->worker, feed->job);
}

int64_t feed_tend(Feed *feed, bool may_refresh) {
    int64_t now = g_get_monotonic_time();
    may_refresh &= feed->interval_us && feed->attachment->live && !feed->attachment->gone;
    if (!feed->words || feed->job || !(feed->asked || may_refresh))
        return INT64_MAX;
    if (!feed->asked && now < feed->due)
        return feed->due;
    run_start(feed, now);
    return INT64_MAX;
}

void feed_revise(Feed *feed, const char *const *words) {
    g_auto(GStrv) former = feed->words;
    feed->words = g_strdupv((char **)words);
}

void feed_ask(Feed *feed, const char *const *words) {
    feed_suspend(feed);
    feed_revise(feed, words);
    feed->asked = true;
}

void feed_suspend(Feed *feed) {
    feed->asked |= feed->job && !feed->job->routine;
    worker_abandon(feed->attachment->worker, &feed->job);
}

void feed_charge(Feed *feed, int64_t cpu_us) {
    if (feed->due < INT64_MAX)
        feed->due += cpu_us * feed->rest;
}

void feed_clear(Feed *feed) {
    feed_suspend(feed);
    g_clear_pointer(&feed->words, g_strfreev);
    g_clear_pointer(&feed->sample, sample_unref);
    g_clear_pointer(&feed->previous, sample_unref);
    g_clear_error(&feed->error);
}
