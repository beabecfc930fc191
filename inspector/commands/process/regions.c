#include "commands/objects/walking.h"

static const Column columns[] = {{"index", COLUMN_ASCENDING},
                                 {.key = "kind"},
                                 {"space", COLUMN_DATA_ONLY},
                                 {.key = "bottom"},
                                 {.key = "top"},
                                 {.key = "end"},
                                 {"used", COLUMN_BYTES},
                                 {"capacity", COLUMN_BYTES},
                                 {"age", COLUMN_DATA_ONLY},
                                 {"moving", COLUMN_DATA_ONLY},
                                 {"note", COLUMN_TEXT_ONLY},
                                 {0}};

// The kinds of ZGC's pages and Shenandoah's regions say nothing of generations.
static Cell note_of(Document *result, const HeapLayout *layout, const Region *region) {
    if (!layout->collector->needs_tracing || region->space == SPACE_NONE)
        return NO_CELL;
    g_autoptr(GString) note = g_string_new(region->space == SPACE_HEAP ? "" : space_names[region->space]);
    if (region_age(region) > 0)
        g_string_append_printf(note, ", age %d", region->age);
    if (region->is_moving)
        g_string_append(note, note->len ? ", being emptied" : "being emptied");
    return cell_unless_empty(result, note);
}

static bool regions_run(Call *call, GError **error) {
    g_autoptr(HeapLayout) layout = heap_layout_read(call->vm, error);
    if (!layout)
        return false;
    bool filtered = request_has(call->request, "space");
    SpaceSet spaces = request_choices(call->request, "space");
    ARRAY_FOREACH (const Region, region, layout->regions)
        if (!filtered || spaces >> region->space & 1)
            document_add(call->result, cell_integer(region->index), cell_static(region->kind),
                         cell_static(space_names[region->space]), cell_word(region->bottom), cell_word(region->top),
                         cell_word(region->end), cell_integer((int64_t)region_used(region)),
                         cell_integer((int64_t)(region->end - region->bottom)), cell_if_known(region_age(region)),
                         cell_boolean(region->is_moving), note_of(call->result, layout, region));
    document_fact(call->result, "collector", cell_static(layout->collector->name));
    return true;
}

const Command regions_command = {
    .name = "regions",
    .summary = "List the collector's regions, pages or spaces",
    .example = "regions 4711 --space humongous",
    .options = (const Option[]){SPACE_OPTION, {0}},
    .columns = columns,
    .capabilities = HAS_HEAP_LAYOUT,
    .impatient = true,
    .run = regions_run,
};
