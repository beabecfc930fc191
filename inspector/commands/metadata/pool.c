#include "backends/hotspot/metadata/pool_table.h"
#include "commands/metadata/javap.h"
#include "commands/metadata/selection.h"

// The first column is shown only where there are several classes.
#define POOL_COLUMNS(class_flags)                                                                          \
    {                                                                                                      \
        {"class", class_flags}, {"holder", COLUMN_DATA_ONLY}, {"index", COLUMN_ASCENDING}, {.key = "tag"}, \
            {.key = "operands"}, {"resolved", COLUMN_DATA_ONLY}, {"failed", COLUMN_DATA_ONLY},             \
            {"klass", COLUMN_DATA_ONLY}, {"address", COLUMN_DATA_ONLY}, {"resolution", COLUMN_TEXT_ONLY},  \
            {.key = "value"}, {"refers_to", COLUMN_VIEW_ONLY}, {                                           \
            0                                                                                              \
        }                                                                                                  \
    }

static const Column columns[] = POOL_COLUMNS(COLUMN_DATA_ONLY);
static const Column columns_of_several[] = POOL_COLUMNS(0);

typedef struct {
    bool several;
    size_t resolvable, resolved;
    json_t *bootstrap_methods;
} PoolTotals;

// Of the other entries that an entry names, the one that says most about it.
static uint16_t entry_referred_to(const PoolEntry *entry) {
    bool is_second = entry->tag == TAG_NAME_AND_TYPE || entry->tag == TAG_DYNAMIC || entry->tag == TAG_INVOKE_DYNAMIC ||
                     entry->tag == TAG_METHOD_HANDLE;
    return is_second ? entry->second : entry->first;
}

static Cell resolution_cell(Document *result, const PoolEntry *entry, const Resolution *resolution) {
    if (entry->klass)
        return cell_printf(result, "Klass " ADDRESS_FORMAT, entry->klass);
    if (resolution->object)
        return cell_printf(result, "%s " ADDRESS_FORMAT, entry->tag == TAG_STRING ? "String" : "object",
                           resolution->object);
    return cell_static(!pool_tag_resolves(entry->tag) ? NULL
                       : entry->failed                ? "failed"
                       : resolution->resolved         ? "resolved"
                                                      : "-");
}

static void bootstrap_methods_list(Call *call, const Klass *klass, const Pool *pool, PoolTotals *totals) {
    Document *result = call->result;
    g_autoptr(GPtrArray) methods = pool_bootstrap_methods(call->vm, pool);
    g_autoptr(GString) text = g_string_new(NULL);
    if (methods->len > 0)
        document_detail(result, "Bootstrap methods of %s:", klass->name);
    for (guint i = 0; i < methods->len; i++) {
        const GArray *words = methods->pdata[i];
        uint16_t handle = g_array_index(words, uint16_t, 0);
        json_t *arguments = json_array();
        pool_value_append(call->vm, pool, handle, g_string_truncate(text, 0));
        document_line(result, BLOCK_DETAIL, 2, "%u: #%u %s", i, handle, text->str);
        for (guint k = 2; k < words->len; k++) {
            uint16_t argument = g_array_index(words, uint16_t, k);
            document_write(result, "#%u ", argument);
            pool_value_append(call->vm, pool, argument, result->line);
            document_end_line(result, BLOCK_DETAIL, 7);
            json_array_append_new(arguments, json_integer(argument));
        }
        json_array_append_new(totals->bootstrap_methods,
                              json_pack("{s:s, s:i, s:i, s:o}", "class", klass->name, "index", i, "method", handle,
                                        "arguments", arguments));
    }
}

static void pool_list(Call *call, const Klass *klass, void *data) {
    Vm *vm = call->vm;
    Document *result = call->result;
    PoolTotals *totals = data;
    Pool pool = klass_pool(vm, klass);
    g_autoptr(GArray) entries = pool_entries(vm, &pool);
    g_autoptr(GArray) resolutions = pool_resolutions(vm, &pool, entries);
    g_autoptr(GString) operands = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    Cell name = cell_text(result, klass->name);
    for (guint i = 1; i < entries->len; i++) {
        const PoolEntry *entry = &g_array_index(entries, PoolEntry, i);
        const Resolution *resolution = &g_array_index(resolutions, Resolution, i);
        if (entry->tag == TAG_NONE)
            continue;
        bool resolves = pool_tag_resolves(entry->tag);
        totals->resolvable += resolves;
        totals->resolved += resolves && resolution->resolved;
        pool_operands_append(entry, g_string_truncate(operands, 0));
        pool_value_append(vm, &pool, i, g_string_truncate(value, 0));
        document_add(result, name, cell_address(klass->address), cell_integer(i),
                     cell_static(pool_tag_name(entry->tag)), cell_unless_empty(result, operands),
                     resolves ? cell_boolean(resolution->resolved) : NO_CELL,
                     resolves ? cell_boolean(entry->failed) : NO_CELL, cell_address(entry->klass),
                     cell_address(resolution->object), resolution_cell(result, entry, resolution),
                     cell_string(result, value), operands->len ? cell_integer(entry_referred_to(entry)) : NO_CELL);
    }
    bootstrap_methods_list(call, klass, &pool, totals);
    if (totals->several)
        return;
    document_fact(result, "class", name);
    document_fact(result, "klass", cell_address(klass->address));
    document_fact(result, "pool", cell_address(pool.address));
    document_link(result, SPAN_ADDRESS, pool.address, "Constant pool of %s, at ", klass->name);
    document_end_line(result, BLOCK_TITLE, 0);
}

static bool pool_run(Call *call, GError **error) {
    Document *result = call->result;
    g_autoptr(GPtrArray) klasses = instance_classes_match(call->vm, request_argument(call->request, 0), error);
    if (!klasses)
        return false;
    PoolTotals totals = {klasses->len > 1, .bootstrap_methods = json_array()};
    json_object_set_new(result->facts, "bootstrap_methods", totals.bootstrap_methods);
    if (totals.several)
        document_set_columns(result, columns_of_several);
    if (!classes_read(call, klasses, pool_list, &totals, error))
        return false;
    document_text(result, "%zu entries; %zu of the %zu that need resolving are resolved", result->row_count,
                  totals.resolved, totals.resolvable);
    return true;
}

const Command pool_command = {
    .name = "pool",
    .arguments = "CLASS",
    .summary = "List a class's constant pool, and what is resolved",
    .example = "pool 4711 java.util.HashMap",
    .columns = columns,
    .other_columns = (const Column *const[]){columns_of_several, NULL},
    .capabilities = HAS_BYTECODE,
    .run = pool_run,
    .estimate = classes_estimate,
};
