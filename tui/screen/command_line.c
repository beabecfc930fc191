#include "screen/command_line.h"

#include "cli/help.h"
#include "cli/output.h"
#include "commands/completion.h"
#include "screen/views/views.h"

bool command_only_reads(char *const *words) {
    const Command *command = command_find(words[0]);
    return command && !command->writes_file && !g_strv_contains(WORDS("control", "follow", "dumpclass"), command->name);
}

typedef struct {
    Job job;
    Request *request;
    Result *result;
    void (*done)(Screen *screen, const Result *result);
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
    g_clear_pointer(&((Sending *)job)->result, result_free);
}

void command_send(Screen *screen, const char *const *words, void (*done)(Screen *screen, const Result *result)) {
    static const JobType type = {sizeof(Sending), sending_run, sending_finish, sending_clear};
    Sending *sending = job_new(&type, screen);
    sending->request = request_parse((char *const *)words, false, &sending->job.error);
    if (sending->request)
        request_inherit(sending->request, screen->attachment.outer);
    sending->done = done;
    worker_submit(screen->attachment.worker, &sending->job);
}

// Writes a sample, or else the result of a request.
typedef struct {
    Job job;
    Sample *sample;
    Request *request;
    char *path;
    Format format;
} Saving;

static void saving_run(Job *job, Inspector *inspector) {
    Saving *saving = (Saving *)job;
    g_autoptr(Result) own = saving->request ? inspector_run(inspector, saving->request, &job->error) : NULL;
    if (job->error)
        return;
    Output output = {saving->path, saving->request && saving->request->appends, saving->format,
                     .progress = inspector ? &inspector->progress : NULL};
    output_write_result(own ?: saving->sample->result, &output);
    output_finish(&output, &job->error);
}

static void saving_finish(Job *job) {
    if (job->error)
        screen_say(job->owner, ROLE_ERROR, "%s", job->error->message);
    else
        screen_say(job->owner, ROLE_GREEN, "Saved %s", ((Saving *)job)->path);
}

static void saving_clear(Job *job) {
    Saving *saving = (Saving *)job;
    g_clear_pointer(&saving->sample, sample_unref);
    g_clear_pointer(&saving->request, request_free);
    g_free(saving->path);
}

static Format format_of_path(const char *path) {
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".json")    ? FORMAT_JSON
           : g_str_has_suffix(lower, ".jsonl") ? FORMAT_JSON_LINES
           : g_str_has_suffix(lower, ".csv")   ? FORMAT_CSV
                                               : FORMAT_TEXT;
}

static Saving *saving_new(Screen *screen, const char *typed) {
    static const JobType type = {sizeof(Saving), saving_run, saving_finish, saving_clear};
    Saving *saving = job_new(&type, screen);
    saving->path =
        g_str_has_prefix(typed, "~/") ? g_build_filename(g_get_home_dir(), typed + 2, NULL) : g_strdup(typed);
    saving->format = format_of_path(typed);
    return saving;
}

static void save_accept(View *view, const char *text) {
    g_autofree char *typed = g_strstrip(g_strdup(text));
    bool overwrites = g_str_has_suffix(typed, "!");
    typed[strlen(typed) - overwrites] = '\0';
    Sample *whole = view->feed.sample;
    Sample *sample = whole && (view->type->saves_feed || whole->result->prose_only) ? whole : view->table.shown;
    if (!*typed || !sample)
        return;
    Saving *saving = saving_new(view->screen, g_strchomp(typed));
    saving->sample = sample_ref(sample);
    if (!overwrites && g_file_test(saving->path, G_FILE_TEST_EXISTS)) {
        screen_say(view->screen, ROLE_ERROR, "%s exists; end the name with ! to overwrite it", saving->path);
        saving_clear(&saving->job);
        g_free(saving);
        return;
    }
    worker_submit(view->screen->attachment.worker, &saving->job);
}

void key_save(View *view, const KeyPress *key G_GNUC_UNUSED) {
    static const InputType type = {"Save as: ", .accepted = save_accept};
    const Sample *sample = view->feed.sample ?: view->table.shown;
    if (!sample)
        return;
    g_autofree char *name = g_strconcat(sample->result->command, ".txt", NULL);
    input_open(&view->screen->input, &type, name);
    screen_say(view->screen, ROLE_DIM, "The ending chooses the format: .txt, .json, .jsonl or .csv");
}

static void command_help_open(Screen *screen, const Command *command) {
    g_autoptr(GString) help = g_string_new(NULL);
    if (command)
        help_append_command(help, command, false);
    else
        help_append_commands(help);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(help->str), "\n", 0);
    g_autoptr(Sample) sample = sample_of_lines(NULL, lines, g_strv_length(lines));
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
        Saving *saving = saving_new(screen, path);
        saving->format = request_has(request, "format") ? request_choice(request, "format") : saving->format;
        request_inherit(request, screen->attachment.outer);
        saving->request = g_steal_pointer(&request);
        worker_submit(screen->attachment.worker, &saving->job);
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
    const char *first = words->pdata[0];
    const char *last = words->pdata[words->len - 1];
    size_t shared = 0;
    while (first[shared] && first[shared] == last[shared])
        shared++;
    g_utf8_validate_len(first, shared, &last);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; words->len > 1 && i < MIN(words->len, 50); i++)
        g_string_append_printf(list, "%s  ", (char *)words->pdata[i]);
    screen_say(screen, ROLE_DIM, "%s", list->str);
    if (shared >= input->text->len - completing->word_start)
        g_string_append_len(g_string_truncate(input->text, completing->word_start), first, last - first);
    if (words->len == 1 && shared > 0 && !strchr("./", first[shared - 1]))
        g_string_append_c(input->text, ' ');
    input->cursor = input->text->len;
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
