#include "cli/execute.h"

#include "cli/help.h"
#include "render/render.h"
#include "render/safe_text.h"

#include <unistd.h>

typedef struct {
    const char *path; // NULL for standard output
    FILE *file;       // opened with the first result, so that a command that fails leaves an older file whole
    Format format;
    bool continued;
    GError *error;
} Output;

static bool output_write(const Result *result, void *data) {
    Output *output = data;
    if (!output->file && !output->error)
        output->file = output->path ? output_open(output->path, &output->error) : stdout;
    bool written =
        !output->error && result_render(result, output->format, output->continued, output->file, &output->error);
    output->continued = true;
    return written;
}

static Status status_of(const GError *error) {
    return error_is(error, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

static void notice_write(const char *message) {
    g_autoptr(GString) line = g_string_new("oopscope: ");
    safe_append(line, message, strlen(message));
    fprintf(stderr, "%s\n", line->str);
}

Status error_report(const GError *error) {
    notice_write(error->message);
    return status_of(error);
}

// Rows alone cannot carry what the target paid, or that they are incomplete.
static void caveats_report(const Result *result, Format format) {
    if (format != FORMAT_CSV && format != FORMAT_JSON_LINES)
        return;
    for (guint i = 0; result->partial && i < result->footing->len; i++)
        notice_write(result->footing->pdata[i]);
    if (result->pause_ms > 0)
        fprintf(stderr, "oopscope: the target was paused for %.1f ms\n", result->pause_ms);
}

Status request_execute(Inspector *inspector, const Request *request, GError **error) {
    if (request_has(request, "help")) {
        g_autoptr(GString) help = g_string_new(NULL);
        help_append_command(help, request->command, inspector == NULL);
        fputs(help->str, stdout);
        return STATUS_DONE;
    }
    const char *path = request_text(request, "output");
    Output output = {.path = g_strcmp0(path, "-") == 0 ? NULL : path, .format = request_choice(request, "format")};
    Request shown = *request;
    shown.for_terminal = !output.path && output.format == FORMAT_TEXT && isatty(STDOUT_FILENO);
    shown.emit = output_write;
    shown.emit_data = &output;

    g_autoptr(GError) failure = NULL;
    g_autoptr(Inspector) own = request->target ? inspector_open(request->target, &failure) : NULL;
    g_autoptr(Result) result = failure ? NULL : inspector_run(own ?: inspector, &shown, &failure);
    if (result && output_write(result, &output))
        caveats_report(result, output.format);
    if (output.file && output.path)
        output_close(output.file, output.error ? NULL : &output.error);
    if (output.error) {
        g_clear_error(&failure);
        failure = output.error;
    }
    if (!failure)
        return result && result->partial ? STATUS_PARTIAL : STATUS_DONE;
    Status status = status_of(failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return status;
}
