// Class loaders, and the classes that they have loaded.
#pragma once

#include "model/oop.h"

// Every loaded Klass, arrays too, in no order.
GPtrArray *klasses_loaded(Vm *vm);

// What the VM's lists say of a loaded class. It takes a third of the reads of a Klass.
typedef struct {
    Address address, loader_data; // as in Klass
    bool is_array;
} ListedClass;

// The same classes, one by one.
void classes_visit(Vm *vm, void (*visit)(Vm *vm, const ListedClass *listed, void *data), void *data);

// Steps through each ClassLoaderData, newest first. A loader has one, and one more for each of its hidden classes. They
// lie far apart, so read all that is needed of one before going on. The cursor starts zeroed.
typedef struct {
    Address loader_data;
    unsigned steps;
} LoaderCursor;
bool loader_data_next(Vm *vm, LoaderCursor *cursor);

// Reads the java.lang.ClassLoader. False for the bootstrap loader, which has none.
bool loader_object(Vm *vm, Address loader_data, Oop *loader);
// As loader_name, where NULL is the bootstrap loader. One that has yet to load a class has no number. The caller frees
// it.
char *loader_object_name(Vm *vm, const Oop *loader);

// Names loaders, each once.
typedef struct LoaderNames LoaderNames;
LoaderNames *loader_names_new(Vm *vm);
void loader_names_free(LoaderNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoaderNames, loader_names_free)

// "bootstrap", "platform", "app", or the loader's class and a number that is its own for life:
// "java.net.URLClassLoader@7f3a2c0123a0". It lives as long as `names`. While the attempt holds no heap addresses, this
// keeps it so, and moves it past a young collection that falls into the read.
const char *loader_name(LoaderNames *names, Address loader_data);
