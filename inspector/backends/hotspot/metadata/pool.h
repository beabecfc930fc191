// Constant pools, entry by entry, in the class file's terms. A malformed entry leaves a fault on the reader.
#pragma once

#include "backends/hotspot/metadata/klass.h"
#include "model/klass.h"

typedef enum {
    TAG_NONE = 0, // entry 0, and the one after a long or a double
    TAG_UTF8 = 1,
    TAG_INTEGER = 3,
    TAG_FLOAT,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_CLASS,
    TAG_STRING,
    TAG_FIELDREF,
    TAG_METHODREF,
    TAG_INTERFACE_METHODREF,
    TAG_NAME_AND_TYPE,
    TAG_METHOD_HANDLE = 15,
    TAG_METHOD_TYPE,
    TAG_DYNAMIC,
    TAG_INVOKE_DYNAMIC,
} PoolTag;

typedef struct {
    Address address;
    Address tags, slots;
    Address cache; // 0 until the class is linked
    uint32_t length;
} Pool;

//   Tag                         first              second          other
//   UTF8, STRING                                                   symbol (0 for a string that the VM replaced)
//   INTEGER ... DOUBLE                                             bits
//   CLASS                       name (0 in JDK 8)                  symbol; klass once resolved
//   FIELDREF, *METHODREF        class              name and type
//   NAME_AND_TYPE               name               descriptor
//   METHOD_HANDLE               reference kind     reference
//   METHOD_TYPE                 descriptor
//   DYNAMIC, INVOKE_DYNAMIC     bootstrap method   name and type
typedef struct {
    PoolTag tag;
    bool failed; // resolving it threw an error, which every later use throws again
    uint16_t first, second;
    uint64_t bits;
    Address symbol, klass;
} PoolEntry;

// The pool of a ConstantPool's address, or of an instance class. It is empty after a fault.
Pool pool_at(Vm *vm, Address address);
Pool klass_pool(Vm *vm, const Klass *klass);

PoolTag pool_tag(Vm *vm, const Pool *pool, uint32_t index);
PoolEntry pool_entry(Vm *vm, const Pool *pool, uint32_t index);

// Texts live as long as the Klasses, and are "" after a fault.
const char *pool_utf8(Vm *vm, const Pool *pool, uint32_t index);
// "java/lang/String", "[B"
const char *pool_class_name(Vm *vm, const Pool *pool, uint32_t index);
// The descriptor of a field, method, dynamic constant or invokedynamic entry.
const char *pool_descriptor(Vm *vm, const Pool *pool, uint32_t index);

// HotSpot's bytecode refers to these through the pool's cache.
typedef enum { CACHE_FIELD, CACHE_METHOD, CACHE_CALL_SITE } CacheKind;

// The pool index behind an index into the cache.
uint16_t pool_index_of_cached(Vm *vm, const Pool *pool, CacheKind kind, uint32_t cached);

// The Array<u2> that gives the pool index for each of the resolved references; 0 if there is none.
Address pool_reference_map(Vm *vm, const Pool *pool);
// The Object[] of the strings and call sites that the pool has resolved; 0 if there is none.
Address pool_resolved_references(Vm *vm, const Pool *pool);
