#include "cli/output.h"

#include "render/safe_text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

static bool unread;

Output output_of_request(const Request *request, const Progress *progress) {
    // Both show as errors of a write.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const char *path = request_text(request, "output");
    Output output = {g_strcmp0(path, "-") == 0 ? NULL : path, request->appends, request_choice(request, "format"),
                     .progress = progress};
    if (!output.path && request->command->writes_file && g_strcmp0(request_argument(request, 0), "-") == 0 &&
        !request_has(request, "dry-run"))
        output.file = stderr;
    return output;
}

static bool file_open(Output *output) {
    g_clear_pointer(&output->meter, meter_stop);
    if (output->file || output->error)
        return !output->error;
    int appended = output->appends ? open(output->path ?: "", O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    output->file = !output->path   ? stdout
                   : appended >= 0 ? fdopen(appended, "a")
                                   : output_open(output->path, &output->error);
    return output->file != NULL;
}

static ssize_t cancellable_write(void *data, const char *bytes, size_t size) {
    Output *output = data;
    errno = EINTR;
    bool cancelled = output->progress && output->progress->cancelled && output->last_command == NULL;
    return !cancelled && fwrite(bytes, 1, size, output->file) == size && fflush(output->file) == 0 ? (ssize_t)size : 0;
}

void notice_write(const char *message) {
    g_autoptr(GString) line = g_string_new("oopscope: ");
    safe_append(line, message, strlen(message));
    fprintf(stderr, "%s\n", line->str);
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

bool output_write_result(const Result *result, void *data) {
    Output *output = data;
    if (!file_open(output))
        return false;
    // A table goes on without its column names only if nothing comes between.
    bool continued = g_strcmp0(output->last_command, result->command) == 0 &&
                     (output->format != FORMAT_TEXT || result->heading->len == 0);
    FILE *file = fopencookie(output, "w", (cookie_io_functions_t){.write = cancellable_write});
    setvbuf(file, NULL, _IONBF, 0);
    if ((result->column_count > 0 || output->format != FORMAT_CSV) &&
        result_render(result, output->format, continued, file, &output->error))
        output->last_command = result->command;
    fclose(file);
    if (!output->error)
        caveats_report(result, output->format);
    return !output->error;
}

bool output_write_text(Output *output, const char *text) {
    if (file_open(output) && (fputs(text, output->file) < 0 || fflush(output->file) != 0))
        g_set_error(&output->error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write the output: %s",
                    g_strerror(errno));
    return !output->error;
}

bool output_finish(Output *output, GError **error) {
    g_autoptr(GError) failure = g_steal_pointer(&output->error);
    if (output->file && output->path)
        output_close(output->file, failure ? NULL : &failure);
    if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_PIPE)) {
        unread |= !output->path;
        return true;
    }
    if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_INTR))
        return fail(error, ERROR_CANCELLED, "cancelled");
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool output_is_unread(void) {
    return unread;
}
