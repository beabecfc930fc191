#include "model/roots.h"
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

typedef enum { HOLD_STRONG, HOLD_LOADER, HOLD_WEAK, HOLD_COUNT } Hold;
static const char *const hold_names[] = {"strong", "loader", "weak", NULL};

typedef struct {
    Selection *selection;
    Address object; // 0 for any
    unsigned holds; // a bit for each Hold
    bool counts_only;
    uint64_t counts[ROOT_KIND_COUNT][HOLD_COUNT];
    GString *holder;
} Listing;

static void root_row_add(Listing *listing, const Root *root, Hold hold, const Klass *klass) {
    Call *call = listing->selection->call;
    Document *result = call->result;
    root_append_holder(call->vm, root, g_string_truncate(listing->holder, 0));
    if (root->conservative)
        g_string_append(listing->holder, " (conservative)");
    document_add(result, cell_static(root_kind_names[root->kind]), cell_static(hold_names[hold]),
                 cell_word(root->object),
                 klass ? cell_summary(result, call->vm, root->object) : cell_static("(moving)"),
                 cell_string(result, listing->holder), KLASS_CELLS(result, klass), cell_address(root->slot),
                 cell_boolean(root->conservative), cell_address(root->keeper),
                 selection_thread_cell(listing->selection, root->thread), cell_if_known(root->depth),
                 cell_address(root->method));
}

static void root_list(void *data, const Root *root) {
    Listing *listing = data;
    Selection *selection = listing->selection;
    Vm *vm = selection->call->vm;
    Hold hold = root->weak ? HOLD_WEAK : root->keeper ? HOLD_LOADER : HOLD_STRONG;
    if (!(listing->holds >> hold & 1) || (listing->object && root->object != listing->object) ||
        !selection_has_thread(selection, root->thread))
        return;
    Oop object = {0};
    if (!listing->counts_only || selection->klasses)
        oop_read(vm, root->object, &object);
    if (!selection_has_klass(selection, object.klass))
        return;
    listing->counts[root->kind][hold]++;
    if (!listing->counts_only)
        root_row_add(listing, root, hold, object.klass);
}

static void counts_show(Document *result, const Listing *listing) {
    json_t *kinds = json_object();
    uint64_t total = 0;
    for (RootKind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
        const uint64_t *counts = listing->counts[kind];
        uint64_t sum = counts[HOLD_STRONG] + counts[HOLD_LOADER] + counts[HOLD_WEAK];
        total += sum;
        json_object_set_new(kinds, root_kind_names[kind], json_integer((json_int_t)sum));
        if (sum && listing->counts_only)
            document_add(result, cell_static(root_kind_names[kind]), cell_integer((int64_t)counts[HOLD_STRONG]),
                         cell_integer((int64_t)counts[HOLD_LOADER]), cell_integer((int64_t)counts[HOLD_WEAK]));
    }
    document_fact(result, "roots", cell_integer((int64_t)total));
    document_fact(result, "kinds", cell_json(result, kinds));
    if (listing->object && total == 0) {
        document_link(result, SPAN_OBJECT, listing->object, "No root refers to ");
        document_note(result, " itself; `path` shows what keeps it alive.");
    } else {
        document_total(result, "%" PRIu64 " root%s.", total, total == 1 ? "" : "s");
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
    Listing listing = {&selection, object.address, request_choices(request, "strength"), request_has(request, "count"),
                       .holder = holder};
    if (listing.counts_only)
        document_set_columns(call->result, count_columns);
    if (!roots_visit(call->vm, request_choices(request, "kind") & ALL_ROOTS, root_list, &listing, error))
        return false;
    counts_show(call->result, &listing);
    return true;
}

static void roots_estimate(Call *call, Cost *cost) {
    enum { CLASSES_AND_CODE_MS = 30 };
    handles_estimate(call, cost);
    cost->pause_ms += CLASSES_AND_CODE_MS + thread_ops(call->vm)->estimate_ms(call->vm);
}

const Command roots_command = {
    .name = "roots",
    .arguments = "[OBJECT]",
    .summary = "List the references from outside the heap, or those to one object",
    .example = "roots 4711 --kind frame,jni-global",
    .options = (const Option[]){{"kind", OPTION_CHOICES, .help = "Only these kinds", .choices = root_kind_names},
                                {"strength", OPTION_CHOICES, .help = "Only these; `loader` lasts while a loader lives",
                                 .choices = hold_names},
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
