#include "commands/objects/argument.h"

#include "analysis/object_path.h"

void identity_doubt_state(Document *result, Address object) {
    result->partial = true;
    document_fact(result, "identity_unproven", cell_boolean(true));
    document_link(result, SPAN_OBJECT, object, "The object at ");
    document_warning(result, " " UNPROVEN_IDENTITY ".");
}

bool object_of_argument(Call *call, const char *typed, Oop *object, GError **error) {
    PathEnd end;
    if (!path_resolve(call->vm, typed, &end, error) || !path_end_object(&end, typed, object, error))
        return false;
    if (end.unproven)
        identity_doubt_state(call->result, object->address);
    return true;
}
