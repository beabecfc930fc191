// The OBJECT argument of a command.
#pragma once

#include "commands/command.h"
#include "model/oop.h"

// As object_resolve. Where a token's object is probably but not surely the one found, the result says so.
bool object_of_argument(Call *call, const char *typed, Oop *object, GError **error);

// Makes the result partial for that reason.
void identity_doubt_state(Document *result, Address object);
