// The constant pool of a class file in the making. It starts as the VM's, index for index, and grows by the entries
// that the VM has dropped. Texts are modified UTF-8, and live as long as the table. A malformed entry leaves a fault on
// the reader.
#pragma once

#include "backends/hotspot/metadata/pool.h"

typedef struct Constants Constants;

Constants *constants_read(Vm *vm, const Pool *pool);
void constants_free(Constants *constants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Constants, constants_free)

// The index of such an entry, which is added if there is none.
uint16_t constants_utf8(Constants *constants, const char *text);
uint16_t constants_class(Constants *constants, const char *name);
uint16_t constants_klass(Constants *constants, const Klass *klass);

// An entry of TAG_NONE for an index that is out of range.
const PoolEntry *constants_entry(const Constants *constants, uint16_t index);
// The text of a Utf8 entry, or the name of a class entry; "" for any other.
const char *constants_text(const Constants *constants, uint16_t index);

// Writes the pool, preceded by its count.
void constants_write(const Constants *constants, GByteArray *out);
