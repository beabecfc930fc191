#include "model/roots.h"
#include "base/parallel.h"
#include "commands/objects/argument.h"
#include "commands/objects/values.h"
#include "commands/roots/selection.h"
#include "model/threads.h"

static const Column columns[] = {
    {.key = "kind"},
    {.key = "strength"},
    {.key = "address"},
    {.key = "summary"},
    {.key = "holder"},
    {"class", COLUMN_DATA_ONLY},
    {"klass", COLUMN_DATA_ONLY},
    {"slot", COLUMN_DATA_ONLY},
    {"conservative", COLUMN_DATA_ONLY},
    {"keeper", COLUMN_DATA_ONLY},
    {"thread", COLUMN_DATA_ONLY},
    {"depth", COLUMN_DATA_ONLY | COLUMN_ASCENDING},
    {"method_address", COLUMN_DATA_ONLY},
    {0},
};
static const Column count_columns[] = {{.key = "kind"}, {.key = "strong"}, {.key = "loader"}, {.key = "weak"}, {0}};

typedef enum { STRENGTH_STRONG, STRENGTH_LOADER, STRENGTH_WEAK, STRENGTH_COUNT } Strength;
static const char *const strength_names[] = {"strong", "loader", "weak", NULL};

typedef struct {
    Selection *selection;
    Address object;     // 0 for any
    unsigned strengths; // a bit for each Strength
    bool counts_only;
    uint64_t counts[ROOT_KIND_COUNT][STRENGTH_COUNT];
    GString *holder;
} RootRows;

static void root_row_add(RootRows *rows, const Root *root, Strength strength, const Klass *klass) {
    Call *call = rows->selection->call;
    Document *result = call->result;
    root_append_holder(call->vm, root, g_string_truncate(rows->holder, 0));
    if (root->conservative)
        g_string_append(rows->holder, " (conservative)");
    document_add(
        result, cell_static(root_kind_names[root->kind]), cell_static(strength_names[strength]),
        cell_word(root->object), klass ? cell_summary(result, call->vm, root->object) : cell_static("(moving)"),
        cell_string(result, rows->holder), KLASS_CELLS(result, klass), cell_address(root->slot),
        cell_boolean(root->conservative), cell_address(root->keeper),
        selection_thread_cell(rows->selection, root->thread), cell_if_known(root->depth), cell_address(root->method));
}

static void root_list(void *data, const Root *root) {
    RootRows *rows = data;
    Selection *selection = rows->selection;
    Vm *vm = selection->call->vm;
    Strength strength = root->weak ? STRENGTH_WEAK : root->keeper ? STRENGTH_LOADER : STRENGTH_STRONG;
    if (!(rows->strengths >> strength & 1) || (rows->object && root->object != rows->object) ||
        !selection_has_thread(selection, root->thread))
        return;
    Oop object = {0};
    if (!rows->counts_only || selection->klasses)
        oop_read(vm, root->object, &object);
    if (!selection_has_klass(selection, object.klass))
        return;
    rows->counts[root->kind][strength]++;
    if (!rows->counts_only)
        root_row_add(rows, root, strength, object.klass);
}

static void counts_show(Document *result, const RootRows *rows) {
    json_t *kinds = json_object();
    uint64_t total = 0;
    for (RootKind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
        const uint64_t *counts = rows->counts[kind];
        uint64_t sum = counts[STRENGTH_STRONG] + counts[STRENGTH_LOADER] + counts[STRENGTH_WEAK];
        total += sum;
        json_object_set_new(kinds, root_kind_names[kind], json_integer((json_int_t)sum));
        if (sum && rows->counts_only)
            document_add(result, cell_static(root_kind_names[kind]), cell_integer((int64_t)counts[STRENGTH_STRONG]),
                         cell_integer((int64_t)counts[STRENGTH_LOADER]), cell_integer((int64_t)counts[STRENGTH_WEAK]));
    }
    document_fact(result, "roots", cell_integer((int64_t)total));
    document_fact(result, "kinds", cell_json(result, kinds));
    if (rows->object && total == 0) {
        document_link(result, SPAN_OBJECT, rows->object, "No GC root refers to ");
        document_note(result, " itself; `path` shows what keeps it alive.");
    } else {
        document_total(result, "%" PRIu64 " GC root%s.", total, total == 1 ? "" : "s");
    }
}

static bool roots_run(Call *call, GError **error) {
    const Request *request = call->request;
    const char *path = request_argument(request, 0);
    Oop object = {0};
    g_auto(Selection) selection = {0};
    if ((path && !object_of_argument(call, path, &object, error)) || !selection_init(&selection, call, error))
        return false;
    g_autoptr(GString) holder = g_string_new(NULL);
    RootRows rows = {&selection, object.address, request_choices(request, "strength"), request_has(request, "count"),
                     .holder = holder};
    if (rows.counts_only)
        document_set_columns(call->result, count_columns);
    if (!roots_visit(call->vm, request_choices(request, "kind") & ALL_ROOTS, root_list, &rows, error))
        return false;
    counts_show(call->result, &rows);
    return true;
}

static void roots_estimate(Call *call, Cost *cost) {
    enum { CLASSES_AND_CODE_MS = 30 };
    handles_estimate(call, cost);
    cost->memory_bytes += 3 * stacks_memory_estimate(call->vm); // a row for each reference in a frame
    cost->pause_ms += parallel_estimate_ms(CLASSES_AND_CODE_MS, 1) + thread_ops(call->vm)->estimate_ms(call->vm);
}

const Command roots_command = {
    .name = "roots",
    .arguments = "[OBJECT]",
    .summary = "List the GC roots, or those that refer to one object",
    .example = "roots 4711 --kind frame,jni-global",
    .options = (const Option[]){{"kind", OPTION_CHOICES, .help = "Only these kinds", .choices = root_kind_names},
                                {"strength", OPTION_CHOICES, .help = "`loader` is strong while its class loader lives",
                                 .choices = strength_names},
                                CLASS_OPTION,
                                THREAD_OPTION,
                                {"count", OPTION_FLAG, .help = "Only count them, by kind"},
                                {0}},
    .columns = columns,
    .other_columns = (const Column *const[]){count_columns, NULL},
    .terminal_rows = 40,
    .run = roots_run,
    .estimate = roots_estimate,
};
