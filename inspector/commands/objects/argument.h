// The OBJECT argument of a command.
#pragma once

#include "commands/command.h"
#include "model/oop.h"

// As object_resolve. Where a token's object is probably but not surely the one found, the result says so.
bool object_of_argument(Call *call, const char *typed, Oop *object, GError **error);

// The OBJECT argument for an address in a result, which fails rather than name another object after a GC. The space's
// name may be NULL, and the klass 0. The caller frees it.
char *object_argument(const Document *result, Address object, const char *space, Address klass);

// Why a command failed on such an argument: the object cannot be found any more, or is even known to be dead.
bool object_was_lost(const GError *error);
bool object_was_collected(const GError *error);

// Makes the result partial, and warns that the object may not be the one that the token stood for.
void identity_warn_unproven(Document *result, Address object);
