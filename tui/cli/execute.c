#include "cli/execute.h"

#include "cli/help.h"
#include "cli/interrupt.h"
#include "cli/output.h"

#include <unistd.h>

static Status status_of(const GError *error) {
    return error_is(error, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

Status error_report(const GError *error) {
    notice_write(error->message);
    if (error_is(error, ERROR_CANCELLED))
        interrupts_pass_on();
    return status_of(error);
}

static bool nested_execute(Inspector *inspector, const Request *request, GError **error) {
    Status status = request_execute(inspector, request, error);
    return status == STATUS_DONE || status == STATUS_PARTIAL;
}

// A stream of results may end with one that says nothing.
static bool is_blank(const Document *result) {
    return result->column_count == 0 && result->blocks->len == 0;
}

// `partial` is set for a result that is incomplete.
static void request_answer(Inspector *inspector, const Request *request, Output *output, bool *partial,
                           GError **error) {
    Request shown = *request;
    shown.for_terminal = !output->path && output->format == FORMAT_TEXT && isatty(STDOUT_FILENO);
    shown.is_printed = true;
    shown.emit = output_write_result;
    shown.emit_data = output;
    shown.execute = nested_execute;
    output->meter = meter_start(inspector && !request->command->wraps_command ? &inspector->progress : NULL);
    g_autoptr(Document) result = inspector_run(inspector, &shown, error);
    g_clear_pointer(&output->meter, meter_stop);
    if (result && !(output->last_command && is_blank(result)))
        output_write_result(result, output);
    *partial = result && result->partial;
}

Status request_execute(Inspector *inspector, const Request *request, GError **error) {
    g_autoptr(GError) failure = NULL;
    bool helps = request_has(request, "help");
    g_autoptr(Inspector) own = request->target && !helps ? inspector_open_for(request, &failure) : NULL;
    Inspector *used = own ?: inspector;
    Output output = output_of_request(request, used ? &used->progress : NULL);
    bool partial = false;
    if (own)
        interrupts_catch(&own->progress, false);
    if (helps) {
        g_autoptr(GString) help = g_string_new(NULL);
        help_append_command(help, request->command, inspector == NULL);
        output_write_text(&output, help->str);
    } else if (!failure && output_prepare(&output)) {
        request_answer(used, request, &output, &partial, &failure);
    }
    if (own)
        interrupts_release();
    if (output.error) // a write error explains whatever the command reported
        g_clear_error(&failure);
    if (output_finish(&output, failure ? NULL : &failure) && !failure)
        return partial ? STATUS_PARTIAL : STATUS_DONE;
    Status status = status_of(failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return status;
}
