#include "analysis/class_match.h"
#include "commands/objects/walking.h"
#include "model/loader.h"

typedef enum { BY_CLASS, BY_PACKAGE, BY_LOADER } Grouping;
static const char *const groupings[] = {"class", "package", "loader", NULL};

static const Column class_columns[] = {{.key = "instances"},
                                       {.key = "bytes"},
                                       {.key = "class"},
                                       {"loader", COLUMN_DATA_ONLY},
                                       {"klass", COLUMN_DATA_ONLY},
                                       {"filler", COLUMN_DATA_ONLY},
                                       {"conservative", COLUMN_DATA_ONLY},
                                       {"note", COLUMN_TEXT_ONLY},
                                       {0}};
static const Column package_columns[] = {
    {.key = "instances"}, {.key = "bytes"}, {.key = "classes"}, {.key = "package"}, {0}};
static const Column loader_columns[] = {
    {.key = "instances"}, {.key = "bytes"}, {.key = "classes"}, {.key = "loader"}, {0}};

typedef struct {
    Tally tally;
    int64_t classes;
} Group;

// A package includes its subpackages.
static bool is_in_package(const Klass *klass, const char *wanted) {
    g_autofree char *package = class_package(klass);
    g_autofree char *below = g_strconcat(wanted, ".*", NULL);
    return g_pattern_match_simple(wanted, package) || g_pattern_match_simple(below, package);
}

// The last cell marks the collector's filler objects, and names the loader unless that is built in.
static void class_row_add(Document *result, const Klass *klass, Tally tally, const Census *census, const char *loader) {
    Cell loader_cell = cell_text(result, loader);
    const GArray *unproven = census->conservative;
    uint64_t conservative =
        unproven && klass->index < unproven->len ? g_array_index(unproven, Tally, klass->index).instances : 0;
    document_add(result, TALLY_CELLS(tally), cell_text(result, klass->name), loader_cell, cell_address(klass->address),
                 cell_boolean(klass->is_filler), cell_integer((int64_t)MIN(conservative, tally.instances)),
                 klass->is_filler      ? cell_static("the collector's filler")
                 : strchr(loader, '@') ? loader_cell
                                       : NO_CELL);
}

static void group_add(GHashTable *groups, char *name, Tally tally) {
    Group *group = g_hash_table_lookup(groups, name);
    if (group)
        g_free(name);
    else
        g_hash_table_insert(groups, name, group = g_new0(Group, 1));
    group->tally.instances += tally.instances;
    group->tally.bytes += tally.bytes;
    group->classes++;
}

static void group_row_add(void *name, void *value, void *result) {
    const Group *group = value;
    document_add(result, TALLY_CELLS(group->tally), cell_integer(group->classes), cell_text(result, name));
}

static bool histo_run(Call *call, GError **error) {
    Vm *vm = call->vm;
    Document *result = call->result;
    g_autoptr(GPtrArray) klasses = NULL;
    g_auto(Census) census = {0};
    WalkOptions options = {request_choices(call->request, "space"), .live = request_has(call->request, "live")};
    if (!classes_of_argument(call, &klasses, error) || !heap_walk(vm, &options, &census, error))
        return false;

    Grouping grouping = request_choice(call->request, "by");
    if (grouping != BY_CLASS) {
        document_set_columns(result, grouping == BY_PACKAGE ? package_columns : loader_columns);
        result->sort = grouping == BY_PACKAGE ? "bytes,package" : "bytes,loader";
    }
    g_autofree char *package = g_strdup(request_text(call->request, "package"));
    if (package && g_str_has_suffix(g_strdelimit(package, "/", '.'), ".*")) // accept the form of a Java import
        package[strlen(package) - 1] = '\0';
    if (package && g_str_has_suffix(package, "."))
        package[strlen(package) - 1] = '\0';
    g_autoptr(GHashTable) wanted = klass_set_new(klasses);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(LoaderNames) loaders = loader_names_new(vm);
    Tally total = {0};
    bool may_hide_filler = false;
    for (guint i = 0; i < census.tallies->len && !budget_is_exhausted(); i++) {
        const Klass *klass = klass_by_index(vm, i);
        Tally tally = g_array_index(census.tallies, Tally, i);
        if (!tally.instances || (wanted && !g_hash_table_contains(wanted, klass)) ||
            (package && !is_in_package(klass, package)))
            continue;
        total.instances += tally.instances;
        total.bytes += tally.bytes;
        may_hide_filler |= klass->element_type == TYPE_INT && !vm->format.has_filler_classes;
        if (grouping == BY_CLASS)
            class_row_add(result, klass, tally, &census, loader_name(loaders, klass->loader_data));
        else
            group_add(groups,
                      grouping == BY_PACKAGE ? class_package(klass)
                                             : g_strdup(loader_name(loaders, klass->loader_data)),
                      tally);
    }
    g_hash_table_foreach(groups, group_row_add, result);
    walk_describe(call, &census, total);
    if (may_hide_filler && census.scope == CENSUS_EVERYTHING && grouping == BY_CLASS)
        document_note(result, "This JDK fills gaps in the heap with int[] and Object, which look like any others.");
    return true;
}

static Needs histo_needs(const Request *request) {
    return request_has(request, "live") ? NEEDS_COPY : NEEDS_INSTANT;
}

static void histo_estimate(Call *call, Cost *cost) {
    enum { BYTES_PER_CLASS = 192 };
    walk_estimate_with_rows(call, cost, BYTES_PER_CLASS);
}

const Command histo_command = {
    .name = "histo",
    .arguments = "[CLASS]",
    .summary = "Show the class histogram: objects and bytes by class",
    .example = "histo 4711 'java.util.*' --space old",
    .options =
        (const Option[]){{"live", OPTION_FLAG, .help = "Leave out garbage, by tracing a copy of the heap"},
                         {"package", OPTION_TEXT, "NAME", .help = "Only classes in this package and its subpackages"},
                         SPACE_OPTION,
                         {"by", OPTION_CHOICE, .help = "What to group the rows by", .choices = groupings},
                         {0}},
    .columns = class_columns,
    .other_columns = (const Column *const[]){package_columns, loader_columns, NULL},
    .sort = "bytes,class,loader",
    .terminal_rows = 30,
    .needs_of = histo_needs,
    .run = histo_run,
    .estimate = histo_estimate,
};
