// Class loaders, and the classes that they have loaded.
#pragma once

#include "vm/klass.h"

// Every loaded Klass, arrays too, in no order.
GPtrArray *klasses_loaded(Vm *vm);

// Names loaders, each once.
typedef struct LoaderNames LoaderNames;
LoaderNames *loader_names_new(Vm *vm);
void loader_names_free(LoaderNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoaderNames, loader_names_free)

// "bootstrap", "platform", "app", or the loader's class and a number that is its own for life:
// "java.net.URLClassLoader@7f3a2c0123a0". It lives as long as `names`. While the attempt holds no heap addresses, this
// keeps it so, and moves it past a young collection that falls into the read.
const char *loader_name(LoaderNames *names, Address loader_data);
