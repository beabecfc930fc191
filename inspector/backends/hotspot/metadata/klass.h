// HotSpot's ClassOps, and the Symbols in which its metadata keeps names.
#pragma once

#include "backends/hotspot/hotspot.h"
#include "model/fields.h"

extern const ClassOps hotspot_class_ops;

// Appends a Symbol's text as UTF-8.
void symbol_append(Vm *vm, Address symbol, GString *out);
// As symbol_append, but returns a string that lives as long as the Klasses.
const char *symbol_text(Vm *vm, Address symbol);

// Since JDK 28 an array's header names a RefArrayKlass or FlatArrayKlass, which refines the ObjArrayKlass of the same
// name and mirror. oopscope shows the refined one alone. This gives the other, or 0 for a Klass that refines none.
Address klass_refined_from(Vm *vm, Address klass);

// The ops that field_info.c and class_lists.c supply.
void field_info_decode(Vm *vm, const Klass *klass, GArray *fields);
void hotspot_classes_visit(Vm *vm, ClassVisit *visit, void *data);
bool hotspot_loader_data_next(Vm *vm, LoaderCursor *cursor);
