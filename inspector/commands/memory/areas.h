// The target's address space, by what the VM uses each part for.
#pragma once

#include "model/vm.h"

typedef enum {
    AREA_HEAP,
    AREA_METASPACE,
    AREA_SHARED, // the archives of shared classes
    AREA_CODE,
    AREA_STACK,
    AREA_MALLOC,
    AREA_LIBRARY,
    AREA_FILE,
    AREA_OTHER, // mostly the collector's tables
    AREA_KIND_COUNT
} AreaKind;

const char *area_kind_name(AreaKind kind);

// A mapping, or the part of one that has one use.
typedef struct {
    Span span;
    AreaKind kind;
    bool is_alias;          // one of the further places at which ZGC maps its heap
    Address thread;         // the JavaThread of a stack; else 0
    const Mapping *mapping; // good until the target's mappings are loaded again
} Area;

// The Areas, by address. It loads a running target's mappings again.
GArray *areas_read(Vm *vm, GError **error);

// NULL where nothing is mapped.
const Area *area_find(const GArray *areas, Address address);

// False for what is only reserved.
static inline bool area_is_committed(const Area *area) {
    return area->mapping->permissions[0] == 'r';
}
