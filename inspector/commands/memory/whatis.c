#include "analysis/native/locator.h"
#include "commands/memory/place_links.h"
#include "commands/objects/walking.h"

static const Column columns[] = {
    {.key = "query"},
    {.key = "kind"},
    {"address", COLUMN_DATA_ONLY},
    {"klass", COLUMN_DATA_ONLY},
    {"method_address", COLUMN_DATA_ONLY},
    {"class", COLUMN_DATA_ONLY},
    {"thread_address", COLUMN_DATA_ONLY},
    {"use", COLUMN_DATA_ONLY},
    {.key = "description"},
    {0},
};

static bool whatis_run(Call *call, GError **error) {
    Document *result = call->result;
    g_autoptr(Locator) locator = locator_new(call->vm, error);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **typed = call->request->arguments; locator && *typed; typed++) {
        Address address;
        uint64_t bytes;
        Place place = {.text = g_string_truncate(text, 0)};
        if (!address_resolve(locator, *typed, &address, &bytes, error) || !place_find(locator, address, &place, error))
            return false;
        if (!place.kind) {
            place.kind = "unmapped";
            g_string_append(text, "nothing is mapped there");
        }
        const Area *area = area_find(locator->areas, address);
        document_add(result, cell_word(address), PLACE_CELLS(&place),
                     cell_text(result, place.klass ? place.klass->name : NULL), cell_address(place.thread),
                     cell_static(area ? area_kind_name(area->kind) : NULL), cell_string(result, text));
    }
    return locator != NULL;
}

const Command whatis_command = {
    .name = "whatis",
    .arguments = "ADDRESS...",
    .most_arguments = 256,
    .summary = "Identify an address: object, class, method, code, stack, handle or symbol",
    .example = "whatis 4711 0x7f3a2c0123a0",
    .columns = columns,
    .capabilities = HAS_NATIVE_MEMORY,
    .run = whatis_run,
    .estimate = walk_estimate,
};
