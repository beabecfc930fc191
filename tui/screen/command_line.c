#include "screen/command_line.h"

#include "cli/completion.h"
#include "cli/help.h"
#include "commands/completion.h"
#include "screen/lines.h"
#include "screen/saving.h"
#include "screen/views/views.h"

bool command_only_reads(char *const *words) {
    const Command *command = command_find(words[0]);
    return command && !command->writes_file && !g_strv_contains(WORDS("control", "follow", "dumpclass"), command->name);
}

typedef struct {
    Job job;
    Request *request;
    Document *result;
    void (*done)(Screen *screen, const Document *result);
} Sending;

static void sending_run(Job *job, Inspector *inspector) {
    Sending *sending = (Sending *)job;
    sending->result = inspector_run(inspector, sending->request, &job->error);
}

static void sending_finish(Job *job) {
    Sending *sending = (Sending *)job;
    if (job->error && sending->done)
        screen_say(job->owner, ROLE_ERROR, "%s", job->error->message);
    else if (sending->done)
        sending->done(job->owner, sending->result);
}

static void sending_clear(Job *job) {
    g_clear_pointer(&((Sending *)job)->request, request_free);
    g_clear_pointer(&((Sending *)job)->result, document_free);
}

void command_send(Screen *screen, const char *const *words, void (*done)(Screen *screen, const Document *result)) {
    static const JobType type = {sizeof(Sending), sending_run, sending_finish, sending_clear};
    Sending *sending = job_new(&type, screen);
    sending->request = request_parse((char *const *)words, false, &sending->job.error);
    if (sending->request)
        request_inherit(sending->request, screen->attachment.outer);
    sending->done = done;
    worker_submit(screen->attachment.worker, &sending->job);
}

static void command_help_open(Screen *screen, const Command *command) {
    g_autoptr(GString) help = g_string_new(NULL);
    if (command)
        help_append_command(help, command, false);
    else
        help_append_commands(help);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(help->str), "\n", 0);
    g_autoptr(Sample) sample = sample_of_lines(lines);
    lines_open(screen, command ? command->name : "commands", sample);
}

static void request_start(Screen *screen, Request *request, char **words) {
    const char *path = request_text(request, "output");
    if (request_has(request, "help")) {
        command_help_open(screen, request->command);
    } else if (g_strcmp0(path, "-") == 0 ||
               (request->command->writes_file && g_strv_contains((const char **)words, "-"))) {
        screen_say(screen, ROLE_ERROR, "Standard output is this screen; name a file.");
    } else if (path && command_only_reads(words)) {
        request_save(screen, g_steal_pointer(&request));
    } else {
        request_open(screen, request, (const char *const *)words);
    }
    g_clear_pointer(&request, request_free);
}

static void command_accept(View *view, const char *text) {
    Screen *screen = view->screen;
    g_autoptr(GError) error = NULL;
    g_auto(Line) line = {0};
    bool has_words = line_split(text, NULL, &line, &error) && line.words[0];
    Request *request = NULL;
    if (has_words && g_strv_contains(WORDS("q", "quit", "exit"), line.words[0]))
        screen->quitting = true;
    else if (has_words && g_str_equal(line.words[0], "help"))
        command_help_open(screen, line.words[1] ? command_find(line.words[1]) : NULL);
    else if (has_words && (request = request_of_line(&line, &error)))
        request_start(screen, request, line.words);
    if (error)
        screen_say(screen, ROLE_ERROR, "%s", error->message);
}

typedef struct {
    Job job;
    char *line;
    size_t word_start;
    GPtrArray *words;
} Completing;

static void completing_run(Job *job, Inspector *inspector) {
    Completing *completing = (Completing *)job;
    completing->words = completions_find(inspector, completing->line, &completing->word_start);
}

// The word grows by what all candidates share, unless the user has typed on meanwhile.
static void completing_finish(Job *job) {
    const Completing *completing = (Completing *)job;
    Screen *screen = job->owner;
    Input *input = &screen->input;
    const GPtrArray *words = completing->words;
    if (!words || words->len == 0 || !input->type || !g_str_equal(input->text->str, completing->line))
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; words->len > 1 && i < MIN(words->len, 50); i++)
        g_string_append_printf(list, "%s  ", (char *)words->pdata[i]);
    screen_say(screen, ROLE_DIM, "%s", list->str);
    g_autofree char *added = completion_addition(words, completing->line + completing->word_start);
    input->cursor = g_string_append(input->text, added)->len;
}

static void completing_clear(Job *job) {
    g_free(((Completing *)job)->line);
    g_clear_pointer(&((Completing *)job)->words, g_ptr_array_unref);
}

static void command_complete(View *view, const char *text) {
    static const JobType type = {sizeof(Completing), completing_run, completing_finish, completing_clear};
    Completing *completing = job_new(&type, view->screen);
    completing->line = g_strdup(text);
    worker_submit(view->screen->attachment.worker, &completing->job);
}

void key_command(View *view, const KeyPress *key G_GNUC_UNUSED) {
    static const InputType type = {":", .accepted = command_accept, .complete = command_complete, .remembers = true};
    input_open(&view->screen->input, &type, NULL);
    screen_say(view->screen, ROLE_DIM, "Any command, without its TARGET; `help` lists them, and Tab completes");
}
