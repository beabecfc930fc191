#include "analysis/object_path.h"
#include "analysis/object_token.h"
#include "commands/objects/argument.h"
#include "commands/objects/values.h"
#include "commands/request.h"

static const Column columns[] = {{.key = "address"},
                                 {.key = "size"},
                                 {.key = "summary"},
                                 {.key = "preview"},
                                 {"class", COLUMN_DATA_ONLY},
                                 {"klass", COLUMN_DATA_ONLY},
                                 {"sighting", COLUMN_DATA_ONLY},
                                 {0}};

enum { MAX_OBJECTS = 1000 };

// A token whose object has moved or died gives a zeroed Oop, so that the other objects are still shown.
static bool subject_find(Call *call, const char *typed, Oop *object, GError **error) {
    Vm *vm = call->vm;
    if (!is_object_token(typed))
        return object_resolve(vm, typed, object, error);
    g_auto(TrackedObject) tracked = {0};
    g_autoptr(GError) failure = NULL;
    *object = token_resolve(vm, typed, &tracked, &failure) ? tracked.object : (Oop){0};
    if (!failure && tracked.unproven)
        identity_warn_unproven(call->result, object->address);
    if (!failure || object_was_lost(failure))
        return true;
    return fail_with(error, &failure);
}

static bool peek_run(Call *call, GError **error) {
    Vm *vm = call->vm;
    Document *result = call->result;
    unsigned count = call->request->argument_count;
    g_autofree Oop *objects = g_new(Oop, count);
    for (unsigned i = 0; i < count; i++)
        if (!subject_find(call, request_argument(call->request, i), &objects[i], error))
            return false;
    g_autoptr(HeapLayout) layout = heap_layout_read(vm, NULL);
    for (const Oop *object = objects; object < objects + count; object++) {
        g_autofree char *token = object->klass ? token_of_object(vm, layout, object, NULL) : NULL;
        if (token)
            document_add(result, cell_word(object->address), cell_integer((int64_t)object->size),
                         cell_summary(result, vm, object->address), cell_preview(result, vm, object),
                         KLASS_CELLS(result, object->klass), cell_text(result, token));
        else
            document_add(result, NO_CELL, NO_CELL, cell_static("(moved or collected)"));
    }
    document_fact(result, "collections", cell_integer(vm->instant.stamp.collections));
    return true;
}

const Command peek_command = {
    .name = "peek",
    .arguments = "OBJECT...",
    .most_arguments = MAX_OBJECTS,
    .summary = "Show several objects, one line each",
    .example = "peek 4711 'Shop$Order#0' Shop.CUSTOMERS",
    .columns = columns,
    .run = peek_run,
};
