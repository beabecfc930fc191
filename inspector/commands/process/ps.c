#include "attach/discover.h"
#include "commands/command.h"

static const Column columns[] = {{"pid", COLUMN_ASCENDING}, {"inner_pid", COLUMN_ASCENDING},
                                 {"uid", COLUMN_ASCENDING}, {.key = "vm"},
                                 {.key = "version"},        {.key = "main"},
                                 {.key = "arguments"},      {0}};

static bool ps_run(Call *call, GError **error G_GNUC_UNUSED) {
    Document *result = call->result;
    g_autoptr(GArray) processes = java_processes();
    ARRAY_FOREACH (const JavaProcess, process, processes)
        document_add(result, cell_integer(process->pid),
                     process->inner_pid ? cell_integer(process->inner_pid) : NO_CELL, cell_integer(process->user),
                     cell_static(process->vm), cell_text(result, process->version), cell_text(result, process->main),
                     cell_text(result, process->arguments));
    if (processes->len == 0)
        document_note(result, "No Java process is running.");
    return true;
}

const Command ps_command = {
    .name = "ps",
    .summary = "List the Java processes",
    .example = "ps",
    .columns = columns,
    .sort = "pid",
    .needs = NEEDS_NOTHING,
    .run = ps_run,
};
