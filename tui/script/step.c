#include "script/step.h"

#include "cli/help.h"
#include "cli/output.h"

enum { DEEPEST_SOURCE = 16, MOST_STEPS = 100000 };

typedef enum { STEP_ECHO, STEP_EXIT, STEP_HELP, STEP_QUIT, STEP_REFRESH, STEP_SOURCE, STEP_COMMAND } StepKind;
const char *const step_words[] = {"echo", "exit", "help", "quit", "refresh", "source", NULL};

static const char own_help[] = "\nIn the shell and in scripts:\n"
                               "  COMMAND > FILE          Write the result to a file; >> appends\n"
                               "  help [COMMAND]          Show this, or a command's options\n"
                               "  echo TEXT...            Print a line\n"
                               "  source FILE [ARG...]    Run a script, in which $1 is the first ARG\n"
                               "  refresh                 Forget the copy of the heap, and the graph built from it\n"
                               "  quit                    End; so does Ctrl-D\n";

typedef struct {
    StepKind kind;
    Line line;
    Request *request;
    char *place; // "checks.oop, line 3: "; NULL at a prompt
} Step;

static void step_free(void *data) {
    Step *step = data;
    line_clear(&step->line);
    g_clear_pointer(&step->request, request_free);
    g_free(step->place);
    g_free(step);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Step, step_free)

GPtrArray *steps_new(void) {
    return g_ptr_array_new_with_free_func(step_free);
}

static bool source_include(GPtrArray *steps, const Line *line, GError **error) {
    static unsigned depth;
    if (!line->words[1] || line->output)
        return fail(error, ERROR_USAGE, "usage: source FILE [ARG...]");
    if (depth == DEEPEST_SOURCE)
        return fail(error, ERROR_USAGE, "scripts include each other more than %d deep", DEEPEST_SOURCE);
    depth++;
    bool parsed = steps_parse_file(steps, line->words[1], line->words + 2, error);
    depth--;
    return parsed;
}

static bool step_parse(GPtrArray *steps, const char *text, char *const *arguments, const char *place, GError **error) {
    g_autoptr(Step) step = g_new0(Step, 1);
    if (!line_split(text, arguments, &step->line, error))
        return false;
    char **words = step->line.words;
    if (!words[0])
        return true;
    if (steps->len == MOST_STEPS)
        return fail(error, ERROR_USAGE, "a script may have at most %d commands", MOST_STEPS);
    while (step_words[step->kind] && !g_str_equal(step_words[step->kind], words[0]))
        step->kind++;
    if (step->kind == STEP_SOURCE)
        return source_include(steps, &step->line, error);
    if (step->kind == STEP_HELP && words[1] && !g_strv_contains(step_words, words[1])) {
        g_autofree char *asking = g_strdup_printf("%s --help", words[1]);
        return step_parse(steps, asking, NULL, place, error);
    }
    if (step->kind == STEP_COMMAND && !(step->request = request_of_line(&step->line, error)))
        return false;
    step->place = g_strdup(place);
    g_ptr_array_add(steps, g_steal_pointer(&step));
    return true;
}

bool steps_parse_line(GPtrArray *steps, const char *text, char *const *arguments, GError **error) {
    return step_parse(steps, text, arguments, NULL, error);
}

bool steps_parse_next(GPtrArray *steps, Source *source, char *const *arguments, GError **error) {
    g_autofree char *text = source_read_line(source, error);
    g_autofree char *place = g_strdup_printf("%s, line %u: ", source->name, source->line_number);
    if (text && step_parse(steps, text, arguments, place, error))
        return true;
    if (*error && !g_str_has_prefix((*error)->message, place))
        g_prefix_error(error, "%s", place);
    return false;
}

bool steps_parse_file(GPtrArray *steps, const char *path, char *const *arguments, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    while (source && steps_parse_next(steps, source, arguments, error))
        continue;
    return !*error;
}

static Status text_show(const Session *session, const Step *step, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (step->kind == STEP_HELP) {
        help_append_commands(text);
        g_string_append(text, own_help);
    } else {
        g_autofree char *joined = g_strjoinv(" ", step->line.words + 1);
        g_string_append_printf(text, "%s\n", joined);
    }
    Output output = output_of_request(session->options, NULL);
    output.path = step->line.output;
    output.appends = step->line.appends;
    output_write_text(&output, text->str);
    return output_finish(&output, error) ? STATUS_DONE : STATUS_FAILED;
}

static Status step_run(Session *session, const Step *step, GError **error) {
    if (!progress_check(&session->inspector->progress, error))
        return STATUS_FAILED;
    if (step->kind == STEP_ECHO || step->kind == STEP_HELP)
        return text_show(session, step, error);
    if (step->kind == STEP_REFRESH)
        inspector_refresh(session->inspector);
    session->ended = step->kind == STEP_QUIT || step->kind == STEP_EXIT;
    Request *request = step->request;
    // Once nobody reads standard output, only commands that write a file are still worth running.
    if (!request || (output_is_unread() && !request_has(request, "output") && !request->command->writes_file))
        return STATUS_DONE;
    request_inherit(request, session->options);
    request_default(request, "limit", request_text(session->options, "limit"));
    return request_execute(session->inspector, request, error);
}

Status steps_run(Session *session, const GPtrArray *steps, GError **error) {
    Status worst = STATUS_DONE;
    for (guint i = 0; i < steps->len && !session->ended; i++) {
        const Step *step = steps->pdata[i];
        Status status = step_run(session, step, error);
        if (*error) {
            g_prefix_error(error, "%s", step->place ?: "");
            return status;
        }
        worst = MAX(worst, status);
    }
    return worst;
}
