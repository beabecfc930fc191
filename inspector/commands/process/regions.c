#include "commands/objects/walking.h"

static const Column columns[] = {{"index", COLUMN_ASCENDING},
                                 {.key = "kind"},
                                 {"space", COLUMN_DATA_ONLY},
                                 {.key = "bottom"},
                                 {.key = "top"},
                                 {.key = "end"},
                                 {"used", COLUMN_BYTES},
                                 {"capacity", COLUMN_BYTES},
                                 {0}};

static bool regions_run(Call *call, GError **error) {
    g_autoptr(HeapLayout) layout = heap_layout_read(call->vm, error);
    if (!layout)
        return false;
    bool filtered = request_has(call->request, "space");
    SpaceSet spaces = request_choices(call->request, "space");
    for (guint i = 0; i < layout->regions->len; i++) {
        const Region *region = &g_array_index(layout->regions, Region, i);
        if (!filtered || spaces >> region->space & 1)
            result_add(call->result, cell_integer(region->index), cell_static(region->kind),
                       cell_static(space_names[region->space]), cell_word(region->bottom), cell_word(region->top),
                       cell_word(region->end), cell_integer((int64_t)(region_used(region))),
                       cell_integer((int64_t)(region->end - region->bottom)));
    }
    result_fact(call->result, "collector", cell_static(layout->collector->name));
    return true;
}

const Command regions_command = {
    .name = "regions",
    .summary = "List G1's regions, or the spaces of the generations",
    .example = "regions 4711 --space humongous",
    .options = (const Option[]){SPACE_OPTION, {0}},
    .columns = columns,
    .run = regions_run,
};
