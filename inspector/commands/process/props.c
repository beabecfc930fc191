#include "analysis/properties.h"
#include "commands/name_pattern.h"
#include "commands/request.h"

static const Column columns[] = {{.key = "name"}, {.key = "value"}, {0}};

static void row_add(const GString *name, const GString *value, void *data) {
    Call *call = data;
    if (name_matches(request_argument(call->request, 0), name->str))
        document_add(call->result, cell_string(call->result, name), cell_string(call->result, value));
}

static bool props_run(Call *call, GError **error) {
    return properties_visit(call->vm, row_add, call, error);
}

const Command props_command = {
    .name = "props",
    .arguments = "[NAME]",
    .summary = "List the system properties, or those whose name contains NAME",
    .example = "props 4711 java.vm",
    .columns = columns,
    .sort = "name",
    .run = props_run,
};
