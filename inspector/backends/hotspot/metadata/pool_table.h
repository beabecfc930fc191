// A constant pool as a whole: all its entries, its bootstrap methods, and what the VM has resolved.
#pragma once

#include "backends/hotspot/metadata/pool.h"

// Each PoolEntry by index. For a class or a string, `first` is the Utf8 entry with its text, or 0 if there is none.
GArray *pool_entries(Vm *vm, const Pool *pool);

// A GArray of uint16_t for each bootstrap method: its method handle, the number of its arguments, and those.
GPtrArray *pool_bootstrap_methods(Vm *vm, const Pool *pool);

typedef struct {
    bool resolved;  // for an entry that several instructions resolve apart: by any of them
    Address object; // of a string, method handle, method type or dynamic constant
} Resolution;

// The Resolution of each of pool_entries. The attempt then holds heap addresses.
GArray *pool_resolutions(Vm *vm, const Pool *pool, const GArray *entries);

static inline bool pool_tag_resolves(PoolTag tag) {
    return tag >= TAG_CLASS && tag != TAG_NAME_AND_TYPE;
}
