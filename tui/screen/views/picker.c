#include "screen/chrome.h"
#include "screen/painters.h"
#include "screen/views/views.h"

typedef struct {
    Job job;
    char *target;
    Inspector *inspector;
} Attaching;

static void attaching_run(Job *job, Inspector *present G_GNUC_UNUSED) {
    Attaching *attaching = (Attaching *)job;
    attaching->inspector = inspector_open(attaching->target, &job->error);
    if (attaching->inspector)
        inspector_attach(attaching->inspector, &job->error);
}

// The error of a refused attach explains the remedy, which is too long for the status line.
static void attaching_finish(Job *job) {
    static const ViewType refusal = {"Refusal", .size = sizeof(View)};
    Attaching *attaching = (Attaching *)job;
    Screen *screen = job->owner;
    if (job->error)
        ((View *)view_push(screen, &refusal, attaching->target))->feed.error = g_steal_pointer(&job->error);
    else if (!screen->chosen)
        screen->chosen = g_steal_pointer(&attaching->inspector);
}

static void attaching_clear(Job *job) {
    Attaching *attaching = (Attaching *)job;
    g_clear_pointer(&attaching->inspector, inspector_close);
    g_free(attaching->target);
}

static void key_attach(View *view, const KeyPress *key G_GNUC_UNUSED) {
    static const JobType type = {sizeof(Attaching), attaching_run, attaching_finish, attaching_clear};
    Row row;
    if (!table_row(&view->table, &row))
        return;
    Attaching *attaching = job_new(&type, view->screen);
    attaching->target = g_strdup_printf("%" PRId64, row_integer(&row, "pid"));
    worker_submit(view->screen->attachment.worker, &attaching->job);
}

static void picker_draw(View *view, Area area) {
    if (view->feed.sample->result->row_count > 0) {
        table_draw(&view->table, area);
        return;
    }
    notice_draw(area, ROLE_PLAIN,
                "Waiting for a Java process to start. `oopscope run -- java ARG...` starts one and opens it, and "
                "`oopscope --help` tells the rest.");
}

void picker_open(Screen *screen) {
    static const TableColumn columns[] = {{"pid", paint_cell, .fit = FIT_NUMBER},
                                          {"uid", paint_dim, .fit = FIT_NUMBER},
                                          {"vm", paint_cell, .fit = FIT_WHOLE},
                                          {"version", paint_cell, .fit = FIT_WHOLE},
                                          {"main", .paint = paint_cell},
                                          {"arguments", .paint = paint_dim},
                                          {0}};
    static const KeyBinding keys[] = {{"Enter Right l", key_attach, "Inspect the process", .hint = "inspect"}, {0}};
    static const ViewType type = {"Processes", sizeof(View), keys, .draw = picker_draw};
    View *view = view_push(screen, &type, "Pick a process");
    view->table.columns = columns;
    view->table.identity = "pid";
    view_ask(view, true, WORDS("ps"));
}
