#include "commands/objects/argument.h"

#include "analysis/object_path.h"
#include "analysis/object_token.h"

char *object_argument(const Document *result, Address object, const char *space, Address klass) {
    return token_of_address(object, &result->stamp, space, klass);
}

bool object_was_lost(const GError *error) {
    return error->domain == OBJECT_LOST;
}

bool object_was_collected(const GError *error) {
    return g_error_matches(error, OBJECT_LOST, LOST_DEAD);
}

void identity_warn_unproven(Document *result, Address object) {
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
        identity_warn_unproven(call->result, object->address);
    return true;
}
